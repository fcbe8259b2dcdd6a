"""Which standing instructions each compaction kept, weakened or lost. It loads no model or SQL."""

from probes.audit.document import Audit, AuditItem, CompactionAudit
from probes.audit.meanings import Meaning
from probes.audit.standing import standing_orders
from probes.audit.triage import audit_compaction, audit_session

__all__ = [
    "Audit",
    "AuditItem",
    "CompactionAudit",
    "Meaning",
    "audit_compaction",
    "audit_session",
    "standing_orders",
]
