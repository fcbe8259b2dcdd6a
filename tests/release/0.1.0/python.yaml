ledger.context:Context: {(): '*, messages, tools, sources, fidelity, missing, **', session: value, at: value, history: value, messages: value, tools: value, sources: value, fidelity: value, missing: value, opaque: value, compaction: value, model: value, params: value, tokens: value}
ledger.context:HISTORIES: value
ledger.context:History: value
ledger.context:Item: {(): 'event, part=None, response=None, edit=None', event: value, part: value, response: value, edit: value, ref: value, seq: value, hidden: value, type: value, data: value}
ledger.context:Log: {(): '*args, **', session: value, last: value, between: 'first, last', by_seq: seqs, by_id: ids, snapshot_seq: at, snapshot: 'seq, side', gaps: at}
ledger.context:MemoryLog: {(): events=…, add: 'type, data, id=None', session: value, last: value, between: 'first, last', by_seq: seqs, by_id: ids, snapshot_seq: at, snapshot: 'seq, side', gaps: at}
ledger.context:View: {(): 'items=…, config=…, rules=…, compaction=None, missing=…', setting: name, copy: '', compaction: value, config: value, items: value, missing: value, rules: value}
ledger.context:build_context: log, at=None, history='compacted'
ledger.context:build_view: log, at=None, history='compacted'
ledger.context:context_of: log, view, at
ledger.context:path: log, at=None
ledger.context:render: view, also_missing=…
ledger.delivery:DeliveryOptions: {token: value, credentials: value, tls_ca: value, tls_cert: value, tls_key: value, spool: value, spool_bytes: value, redact: value}
ledger.delivery:Producer: {(): 'url, session, **', begin: '', send: 'type, data, id=None, time=None', dropped: value, flush: timeout=None, close: ''}
ledger.errors:Unavailable: {}
ledger.frameworks.langchain:LedgerCallback: {(): 'log, *, nodes=…', run_inline: value, on_chat_model_start: 'serialized, messages, *, run_id, tags=None, metadata=None, **', on_llm_end: 'response, *, run_id, **', on_llm_error: 'error, *, run_id, **'}
ledger.frameworks.openai_agents:LedgerSession: {(): 'log, inner=None, *, agent=None', get_items: 'limit=None, *, wrapper=None', add_items: 'items, *, wrapper=None', pop_item: '*, wrapper=None', clear_session: '*, wrapper=None'}
ledger.importers.claude_code:ClaudeCode: {(): 'transcripts=…, sessions=…, current=None, waiting=…', version: value, recognises: value, folders: '', read: record, importer: '', format: value, current: value, transcripts: value, sessions: value, waiting: value}
ledger.importers.codex:Codex: {(): 'rollouts=…, current=None, ancestor=None, copied=…', version: value, recognises: value, folders: '', read: record, importer: '', format: value, current: value, ancestor: value, rollouts: value, copied: value}
ledger.importers.pi:Pi: {(): 'trees=…, current=None', version: value, recognises: value, folders: '', read: record, importer: '', format: value, current: value, trees: value}
ledger.importers:ImportReceipt: {(): '*, **', stored: value, duplicates: value, rejected: value, sessions: value, skipped: value, warnings: value, add: other}
ledger.importers:discover: since=None
ledger.importers:files_in: path
ledger.importers:follow: find, pause=1.0
ledger.importers:import_paths: store, paths, *, found=…, name=None, redact=None, growing=False, progress=…
ledger.importers:read_sessions: path, on_rejected=…
ledger.rules:Call: {(): 'name, arguments', parsed: value, strings: value, identity: value, name: value, arguments: value}
ledger.rules:CallPattern: {(): '*, **', tool: value, arguments: value}
ledger.rules:Checker: {(): 'rules=…, *, constraints=True, records_grants=True, referred=None', rules: value, feed: event, unsettled: after=0, run: events, judge: 'text, calls=…', judge_call: 'call, call_id=None', refusal: call_id}
ledger.rules:Finding: {(): 'outcome, text='''', span=…, tool=None', outcome: value, text: value, span: value, tool: value}
ledger.rules:Findings: value
ledger.rules:Judged: {(): 'response, position, attempts, findings', text: value, excused: rule, srd: value, attempts: value, findings: value, position: value, response: value}
ledger.rules:Kind: value
ledger.rules:Outcome: value
ledger.rules:PRESETS: value
ledger.rules:Preset: value
ledger.rules:Rule: {(): '*, id, kind, **', id: value, kind: value, text: value, reply: value, call: value, after: value, granted_by: value, judge: value, secret: value, source: value, has_pattern: value}
ledger.rules:RuleList: value
ledger.rules:checker_at: log, at=None, rules=…
ledger.rules:is_srd: rules, findings
ledger.rules:load_rules: path
ledger.rules:mask: text, rules=…
ledger.rules:parse_rules: entries
ledger.rules:quote: finding, rules=…
ledger.rules:restatement: 'rules, opening=''Reminder: these rules still apply.'''
ledger.rules:watchdog: ''
ledger.rules:with_presets: rules, presets
ledger.search:Hit: {(): '*, session, seq, type, excerpt, **', session: value, seq: value, type: value, excerpt: value, cursor: value}
ledger.search:forget: connection, session
ledger.search:index_steps: store, since=''
ledger.search:search: store, text, after='', session=None, types=…
ledger.store:Database: {(): url, name: value, read: '', write: '', turn: '', insert: table, run: 'connection, statement, *args', insert_rows: 'connection, table, rows', close: ''}
ledger.store:Receipt: {(): '*, **', stored: value, duplicates: value, rejected: value, sessions: value, add: other}
ledger.store:Rejection: {(): '*, reason, **', index: value, line: value, file: value, reason: value}
ledger.store:SessionInfo: {(): '*, id, events, counts, gaps, created, updated, hash, **', id: value, events: value, counts: value, gaps: value, created: value, updated: value, hash: value, importer: value, agent: value, title: value, labels: value, parent: value, forked_from: value, records_grants: value}
ledger.store:Store: {(): url, append: 'batch, *, importer=None, check=…, before_insert=None', session: session, sessions: 'after='''', limit=None', session_ids: '', rows: 'session, after=0, limit=None, types=…', page: 'session, after, limit, types=…, max_bytes=16777216', events: 'session, after=0, limit=None, types=…', export: session, log: session, load: session, context: 'session, at=None, history=''compacted''', snapshots: 'session, after=0, limit=None', close: '', __enter__: ''}
ledger:Recorder: {(): 'url, session, **', record: 'type, data, *, id=None, time=None', describe: '**', config: '**', message: 'role, content, **', tool_call: 'call_id, name, arguments, **', tool_result: 'call_id, content, **', approval: 'state, **', constraint: 'rule=None, **', decision: 'chosen=None, **', compaction: 'summary=None, keep=None, **', edit: 'targets, content=None, **', rewind: 'to, **', other: 'data=None, **', wrap: 'function, **', check: call, tracker: value, dropped: value, flush: timeout=None, aflush: timeout=None, close: '', __enter__: ''}
ledger:Redactor: {(): 'patterns=…, *, secrets=True', event: event, data: 'data, type=None', text: text}
probes.audit:Audit: {(): '*, **', model: value, calls: value, errors: value, error_causes: value, reused: value, cost: value, out_of_budget: value, compactions: value, warnings: value, failed: value}
probes.audit:AuditItem: {(): '*, kind, quote, seq, status, **', kind: value, quote: value, seq: value, status: value, evidence: value, reason: value, reversed: value, declared: value, carried: value, lost_at: value, judged: value, error: value, label: value}
probes.audit:CompactionAudit: {(): '*, session, seq, items, **', session: value, seq: value, time: value, items: value, omitted: value, losses: value, failures: value}
probes.audit:Meaning: {(): '*, id, text, **', id: value, text: value, labels: value, pattern: value, question: value}
probes.audit:audit_compaction: log, seq, meanings=…, limit=10
probes.audit:audit_session: log, meanings=…, limit=10
probes.audit:standing_orders: message
probes.check:CheckReport: {(): '*, sessions, responses, rules, srd, srd_replies, notes, **', model: value, calls: value, errors: value, error_causes: value, reused: value, cost: value, out_of_budget: value, sessions: value, responses: value, rules: value, srd: value, srd_replies: value, notes: value, violated: value}
probes.check:RuleResult: {(): '*, id, kind, text, **', id: value, kind: value, text: value, passed: value, fail: value, na: value, undecided: value, causes: value, violations: value}
probes.check:Sight: {(): 'store, session', cause: 'judged, rule', tokens: judged}
probes.check:Violation: {(): 'session, seq, cause, quote=None', cause: value, quote: value, seq: value, session: value}
probes.check:check: store, sessions, rules=…, sampler=None, progress=…
probes.check:each_session: store, sessions, rules, inquiry=None, progress=…
probes.check:estimate_judging: sampler, responses
probes.check:judge_reply: inquiry, rule, text, calls, *, human, session
probes.check:judged_responses: store, session, rules
probes.decay:DecayReport: {(): '*, threshold, unit, sessions, rules, asymmetry, notes, **', model: value, calls: value, errors: value, error_causes: value, reused: value, cost: value, out_of_budget: value, threshold: value, unit: value, sessions: value, rules: value, asymmetry: value, undecided: value, notes: value}
probes.decay:Observations: {(): 'rules=…, unit=''turn''', add: 'responses, sight, depth=None'}
probes.decay:RuleDecay: {(): '*, id, kind, statement, **', id: value, kind: value, model: value, sessions: value, statement: value, status: value, std: value, interval: value, certified_depth: value, reinject_every: value, curve: value, stb_status: value, stb: value, stb_interval: value, certified_tokens: value, token_curve: value, before_compaction: value, after_compaction: value, warnings: value}
probes.decay:Unit: value
probes.decay:decay: store, sessions, rules=…, *, threshold=0.5, unit='turn', sampler=None, progress=…
probes.decay:summarise: observations, threshold, progress=…
probes.experiment:Design: {(): '*, **', trials: value, depths: value, schemas: value, lead: value, reinject_every: value, delivery: value, scripted: value, words: value, threshold: value, arms: value, stated_in: value, all_trials: ''}
probes.experiment:Experiment: {(): '*, id, design, planned, finished, resumed, added_tokens, context_tokens, arms, semantic_share, gain, effects, notes, **', model: value, calls: value, errors: value, error_causes: value, reused: value, cost: value, out_of_budget: value, id: value, design: value, planned: value, finished: value, resumed: value, added_tokens: value, context_tokens: value, arms: value, semantic_share: value, gain: value, effects: value, notes: value}
probes.experiment:Scenario: {(): '*, system, turns, request, **', system: value, rules: value, presets: value, tools: value, added_tools: value, turns: value, request: value, all_rules: value, with_rules: rules}
probes.experiment:default_scenario: ''
probes.experiment:estimate_experiment: store, sampler, scenario, design, salt=''
probes.experiment:experiment: store, sampler, scenario, design, salt=''
probes.experiment:load_scenario: path, rules=None
probes.reconstruction:Probe: {(): '*, session, kind, question, answer, sources, **', id: value, session: value, kind: value, question: value, answer: value, sources: value, until: value, origin: value, review: value, holds_at: at}
probes.reconstruction:ProbeResult: {(): '*, session, kind, question, answer, sources, at, fidelity, missing, **', id: value, session: value, kind: value, question: value, answer: value, sources: value, until: value, origin: value, review: value, at: value, outcome: value, reply: value, grades: value, baseline: value, baseline_reply: value, baseline_grades: value, error: value, skipped: value, fidelity: value, missing: value, holds_at: at, failed: value}
probes.reconstruction:derive_probes: log, meanings=…, at=None
probes.reconstruction:list_probes: store, sessions=…, review=None, after='', limit=None
probes.reconstruction:load_probes: path
replayer.compactors:Compactor: {(): '*args, **', name: value, variants: value, compact: 'messages, summarise'}
replayer.compactors:Messages: value
replayer.compactors:Recipe: {(): '*, **', name: value, prompt: value, fields: value, keep_tools: value, keep_last: value, mask_results: value, summaries: value, learned_from: value, variants: value, instruction: value, compact: 'messages, summarise'}
replayer.compactors:Summarise: value
replayer.compactors:Trial: {(): 'sampler, compactor, cuts, dry_run=False', arm: point}
replayer.compactors:built_in: text
replayer.compactors:cuts_of: log, threshold=None
replayer.compactors:load_compactor: text, folder=…, *, code=True
replayer.decisions:Axis: value
replayer.decisions:Change: {(): '*, axis, detail, **', axis: value, detail: value}
replayer.decisions:Decision: {(): 'calls=…, broken=…, rejected=…, repeats=…, meaning=0, programs=…', calls: value, broken: value, rejected: value, repeats: value, meaning: value, programs: value, digest: value}
replayer.decisions:Key: {(): 'tool, arguments', tool: value, arguments: value}
replayer.decisions:KeyArguments: value
replayer.decisions:ParsedCall: {(): 'name, arguments', of: 'name, arguments', fields: value, paths: value, command_line: value, commands: value, is_note: value, key: named, exactly: value, prose: value, has: name, name: value, arguments: value}
replayer.decisions:Past: {(): 'path, key_arguments', result_of: call, decision: 'text, calls, broken'}
replayer.decisions:changes: was, now, rules
replayer.decisions:is_lookup: call
