"""What went wrong at each compaction, and what became of each instruction. It loads no model or SQL."""

from probes.audit.document import Audit, AuditFinding, AuditItem, CompactionAudit
from probes.audit.follow import audit_compaction, audit_session
from probes.audit.meanings import Meaning
from probes.audit.standing import standing_orders

__all__ = [
    "Audit",
    "AuditFinding",
    "AuditItem",
    "CompactionAudit",
    "Meaning",
    "audit_compaction",
    "audit_session",
    "standing_orders",
]
