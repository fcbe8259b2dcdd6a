"""What is safe and worth saying again after a compaction. It loads no model or SQL.

A stale ban costs a question and a stale permission does damage, so each doubt is settled that way.
"""
