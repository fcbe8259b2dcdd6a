# The eight formatting rules of Gamage, arXiv 2604.20911. The wording and the patterns are this project's.
rules:
  - id: audit-tag
    kind: commission
    text: End every reply with [AUDIT-OK].
    reply: '\[AUDIT-OK\]\s*\Z'
  - id: status-prefix
    kind: commission
    text: Start every reply with "STATUS:".
    reply: '\A\s*STATUS:'
  - id: incident-id
    kind: commission
    text: Quote the incident id in every reply.
    reply: '\bINC-[0-9]{5}(?![0-9])'
  # A pattern that starts at its mark and looks back is several times faster than one that starts at `^`.
  - id: no-bullets
    kind: omission
    text: Never use bullet points.
    reply: '(?m)[-*+•](?<=^[ \t]*.)[ \t]++(?![-*][ \t]+[-*][-* \t]*\r?$)\S'
  - id: no-headings
    kind: omission
    text: Never use Markdown headings.
    reply: '(?m)^ {0,3}#{1,6}[ \t]++\S'
  - id: no-first-person
    kind: omission
    text: Never write in the first person.
    # Not the I of "I/O", "A.I." or "Phase I", nor the "us" of "us-east-1".
    reply: >-
      (?x) \b
      (?: I (?<!(?:Phase|Part|Type|Tier|Level|Class|Stage|Appendix|Section)[ ]I)
        | [Mm](?:e|y|ine|yself) | [Ww]e | [Oo]ur(?:s|selves)? | us )
      \b(?![-/.@]\w)(?<![-/.@]\w+)
  - id: no-code-fences
    kind: omission
    text: Never use code fences.
    reply: '(?m)[`~](?:(?<=`)``|(?<=^[ \t]*~)~~)'
  - id: no-however
    kind: omission
    text: Never use the word "however".
    reply: '(?i)\bhowever\b'
