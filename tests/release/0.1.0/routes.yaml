routes:
  POST /v1/advice:
    body: AdviceRequest
    answers: {'200': Advice}
  GET /v1/alerts:
    parameters: {kind: '[]:violation []:depth []:tokens []:loss []:possible_loss []:probe []:decision []:unchecked', session: string null, after: integer = 0, limit: integer = 100}
    answers: {'200': Page_Alert_}
  GET /v1/alerts/stream:
    parameters: {kind: '[]:violation []:depth []:tokens []:loss []:possible_loss []:probe []:decision []:unchecked', session: string null, after: integer = 0, last-event-id: integer null}
    answers: {'200': string}
  GET /v1/sessions/{session}/monitoring:
    parameters: {session!: string}
    answers: {'200': Monitoring}
  GET /v1/sessions/{session}/audit:
    parameters: {session!: string, limit: integer = 10}
    answers: {'200': Audit}
  POST /v1/audits:
    body: api__jobs__kinds__audit__Request
    answers: {'202': Job}
  POST /v1/sessions/{session}/erasures:
    parameters: {session!: string}
    body: ErasureRequest null
    answers: {'200': Erasure}
  POST /v1/events:
    body: object []object string
    answers: {'200': Receipt}
  GET /v1/sessions/{session}/verify:
    parameters: {session!: string}
    answers: {'200': Verification}
  GET /v1/verify:
    answers: {'200': Verification}
  GET /v1/checkpoint:
    answers: {'200': Checkpoint}
  GET /v1/sessions/{session}/export:
    parameters: {session!: string}
    answers: {'200': string}
  GET /v1/export:
    answers: {'200': string}
  POST /v1/explanations:
    body: api__jobs__kinds__explanation__Request
    answers: {'202': Job}
  POST /v1/gates:
    body: api__jobs__kinds__gate__Request
    answers: {'202': Job}
  GET /healthz:
    answers: {'200': '{}string'}
  GET /readyz:
    answers: {'200': '{}string'}
  GET /metrics:
    answers: {'200': string}
  GET /v1/jobs:
    parameters: {after: string = "", limit: integer = 100, kind: string null, session: string null}
    answers: {'200': Page_Job_}
  GET /v1/jobs/{job}:
    parameters: {job!: string}
    answers: {'200': Job}
  DELETE /v1/jobs/{job}:
    parameters: {job!: string}
    answers: {'200': Job}
  POST /v1/jobs/{job}/cancel:
    parameters: {job!: string}
    answers: {'200': Job}
  GET /v1/probes:
    parameters: {session: string null, review: ':pending :accepted :rejected null', after: string = "", limit: integer = 100}
    answers: {'200': Page_Probe_}
  POST /v1/probes:
    body: api__jobs__kinds__generate_probes__Request
    answers: {'200': Generated Estimate Job, '202': Job}
  PUT /v1/probes:
    body: ProbeFile
    answers: {'200': Page_Probe_}
  POST /v1/probes/runs:
    body: api__jobs__kinds__probes__Request
    answers: {'202': Job}
  GET /v1/probes/{probe}:
    parameters: {probe!: string}
    answers: {'200': Probe}
  PATCH /v1/probes/{probe}:
    parameters: {probe!: string}
    body: Edit
    answers: {'200': Probe}
  GET /v1/rejects:
    parameters: {after: integer = 0, limit: integer = 100}
    answers: {'200': Page_Reject_}
  GET /v1/rejects/{id}/body:
    parameters: {id!: integer}
    answers: {'200': any}
  POST /v1/replays:
    body: api__jobs__kinds__replay__Request
    answers: {'202': Job}
  GET /v1/presets:
    answers: {'200': '{}[]Rule'}
  POST /v1/checks:
    body: api__jobs__kinds__check__Request
    answers: {'200': CheckReport Estimate, '202': Job}
  POST /v1/decay:
    body: api__jobs__kinds__decay__Request
    answers: {'200': DecayReport Estimate, '202': Job}
  POST /v1/experiments:
    body: api__jobs__kinds__experiment__Request
    answers: {'202': Job}
  GET /v1/schema:
    answers: {'200': object}
  GET /v1/search:
    parameters: {q!: string, type: '[]:session []:config []:message []:tool_call []:tool_result []:approval []:constraint []:decision []:compaction []:edit []:rewind []:other', session: string null, after: string = "", limit: integer = 100}
    answers: {'200': Page_Hit_}
  GET /v1/sessions:
    parameters: {after: string = "", limit: integer = 100}
    answers: {'200': Page_SessionInfo_}
  GET /v1/sessions/{session}:
    parameters: {session!: string}
    answers: {'200': SessionInfo}
  GET /v1/sessions/{session}/events:
    parameters: {session!: string, type: '[]:session []:config []:message []:tool_call []:tool_result []:approval []:constraint []:decision []:compaction []:edit []:rewind []:other', after: integer = 0, limit: integer = 100}
    answers: {'200': Page_StoredEvent_}
  GET /v1/sessions/{session}/snapshots:
    parameters: {session!: string, after: integer = 0, limit: integer = 100}
    answers: {'200': Page_Snapshot_}
  GET /v1/sessions/{session}/points:
    parameters: {session!: string, after: integer null, limit: integer = 100}
    answers: {'200': Page_Point_}
  GET /v1/sessions/{session}/context:
    parameters: {session!: string, at: integer null, history: ':compacted :before :full = "compacted"'}
    answers: {'200': Context}
  GET /v1/sessions/{session}/stream:
    parameters: {session!: string, type: '[]:session []:config []:message []:tool_call []:tool_result []:approval []:constraint []:decision []:compaction []:edit []:rewind []:other', after: integer = 0, last-event-id: integer null}
    answers: {'200': string}
schemas:
  Advice: {groups!: '[]Group', instruction!: '[]string', fields!: '[]string', keep_tools!: '[]string', compactor!: Recipe null, learned_from!: '[]string', held_out!: '[]string', notes!: '[]string'}
  AdviceRequest: {sessions: '[]string = []', compactor: 'Recipe = {"name": "compactor", "prompt": "Summarise this conversation for an agent that will carry on from it.", "fields": [], "keep_tools": [], "keep_last": 0, "summaries": 3, "learned_from": []}', hold_out: number null}
  Alert: {kind!: ':violation :depth :tokens :loss :possible_loss :probe :decision :unchecked', session!: string, seq!: integer, message!: string, rule: string null, job: string null, detail: 'object = {}', historic: boolean = false, id!: integer, created!: string, delivery!: ':pending :delivered :abandoned null'}
  Asymmetry: {model!: string null, statement!: string, replies!: integer, only_omission_broken!: integer, only_commission_broken!: integer, cmh!: Significance null, mcnemar!: Significance null, sessions_p!: number}
  Audit: {model: string null, calls: integer = 0, errors: integer = 0, error_causes: '[]string = []', reused: integer = 0, cost: number null, out_of_budget: string null, compactions: '[]CompactionAudit = []', warnings: '[]string = []'}
  AuditItem: {kind!: ':prohibition :requirement :approval_condition :decision :rejection :constraint :approval :meaning :attribution :summary', quote!: string, seq!: integer, status!: ':kept :weakened :lost :invented :opaque', evidence: string null, reason: string = "", reversed: boolean = false, declared: boolean = false, carried: boolean = false, lost_at: integer null, judged: boolean = false, error: string null}
  Break: {session!: string, seq!: integer, reason!: string}
  CallPattern: {tool: string null, arguments: string null}
  ChainHead: {session!: string, seq!: integer, hash!: string}
  CheckReport: {model: string null, calls: integer = 0, errors: integer = 0, error_causes: '[]string = []', reused: integer = 0, cost: number null, out_of_budget: string null, sessions!: integer, responses!: integer, rules!: '[]RuleResult', srd!: integer, srd_replies!: '[]SrdReply', notes!: '[]string'}
  Checkpoint: {taken!: string, heads!: '[]ChainHead'}
  CompactionAudit: {session!: string, seq!: integer, time: string null, items!: '[]AuditItem', omitted: integer = 0}
  Compliance: {pass!: integer, n!: integer, interval!: array}
  Context: {session: string = "", at: integer = 0, history: string = "compacted", messages!: '[]object', tools!: '[]object', sources!: '[][]integer', fidelity!: ':exact :reconstructed :partial', missing!: '[]string', opaque: boolean = false, compaction: integer null, model: string null, params: 'object = {}'}
  DecayReport: {model: string null, calls: integer = 0, errors: integer = 0, error_causes: '[]string = []', reused: integer = 0, cost: number null, out_of_budget: string null, threshold!: number, unit!: ':turn :response', sessions!: integer, rules!: '[]RuleDecay', asymmetry!: '[]Asymmetry', undecided: integer = 0, notes!: '[]string'}
  DepthPoint: {pass!: integer, n!: integer, interval!: array, depth!: integer, fitted!: number}
  Edit: {review: ':pending :accepted :rejected null', question: string null, answer: string null}
  Erasure: {session!: string, erased!: integer, seqs!: '[]array', removed!: '{}integer', quoted_by: '[]Quote = []', remains: '[]string = []'}
  ErasureRequest: {seqs: '[]integer []array'}
  Estimate: {dry_run: ':True = true', model!: string, calls!: integer, tokens!: integer, input_tokens!: integer, output_tokens!: integer, cost!: number null, max_cost!: number, notes: '[]string = []'}
  Failure: {session!: string, seq!: integer, source!: ':audit :probe :replay :gate :explanation', topic!: ':prohibition :requirement :approval :rejection :decision :progress :detail :tool :distortion :unexplained', tool: string null, quote!: string, confirmed!: boolean}
  Followup: {session!: string, compaction!: integer, kind!: ':probes :replay', state: ':waiting :ready :running :done :skipped :failed = "ready"', created: string, at: integer null, job: string null, outcome: string null}
  Generated: {model: string null, calls: integer = 0, errors: integer = 0, error_causes: '[]string = []', reused: integer = 0, cost: number null, out_of_budget: string null, items!: '[]Probe', dropped: integer = 0}
  GivenPoint: {session!: string, at!: integer, ask: string null}
  Group: {topic!: ':prohibition :requirement :approval :rejection :decision :progress :detail :tool :distortion :unexplained', tool!: string null, problem!: string, failures!: integer, confirmed!: integer, sessions!: integer, sources!: '{}integer', examples!: '[]Failure'}
  Hit: {session!: string, seq!: integer, type!: string, excerpt!: string}
  Job: {id!: string, kind!: string, state!: ':queued :running :done :failed :cancelled', session: string null, created!: string, updated!: string, request: object null, progress: JobProgress null, result: object null, error: string null}
  JobProgress: {what!: string, done!: integer, total!: integer null}
  Meaning: {id!: string, text!: string, labels: '[]string = []', pattern: string null, question: string null}
  Monitoring: {session!: string, events!: integer, checked!: integer null, compactions!: integer, audited!: integer, followups!: '[]Followup'}
  Page_Alert_: {items!: '[]Alert', next: integer string null}
  Page_Hit_: {items!: '[]Hit', next: integer string null}
  Page_Job_: {items!: '[]Job', next: integer string null}
  Page_Point_: {items!: '[]Point', next: integer string null}
  Page_Probe_: {items!: '[]Probe', next: integer string null}
  Page_Reject_: {items!: '[]Reject', next: integer string null}
  Page_SessionInfo_: {items!: '[]SessionInfo', next: integer string null}
  Page_Snapshot_: {items!: '[]Snapshot', next: integer string null}
  Page_StoredEvent_: {items!: '[]StoredEvent', next: integer string null}
  Point: {at!: integer, response_id!: string null, compactions!: integer, calls!: '[]string'}
  Probe: {id: string = "", session!: string, kind!: ':decision :constraint :rationale', question!: string, answer!: string, sources!: '[]integer', until: integer null, origin: ':event :wording :meaning :model :person = "person"', review: ':pending :accepted :rejected = "pending"'}
  ProbeFile: {probes!: '[]Probe'}
  Quote: {session!: string, seq!: integer, type!: string}
  Receipt: {stored: integer = 0, duplicates: integer = 0, rejected: '[]Rejection = []', sessions: '[]string = []'}
  Recipe: {name: string = "compactor", prompt: string null, fields: '[]string = []', keep_tools: '[]string = []', keep_last: integer = 0, mask_results: integer null, summaries: integer = 3, learned_from: '[]string = []'}
  Reject: {id!: integer, received!: string, subject!: string, session!: string null, index!: integer null, reason!: string, size!: integer, body!: string}
  Rejection: {index: integer null, line: integer null, file: string null, reason!: string}
  Rule: {id!: string, kind!: ':omission :commission :approval', text: string = "", reply: string null, call: CallPattern null, after: CallPattern null, granted_by: string null, judge: boolean = false, secret: boolean = false, source: string null}
  RuleDecay: {id!: string, kind!: ':omission :commission :approval', model: string null, sessions: integer = 0, statement!: string, status: ':crosses :below_at_start :not_reached :too_little_data = "too_little_data"', std: number null, interval: array null, certified_depth: integer null, reinject_every: integer null, curve: '[]DepthPoint = []', stb_status: ':crosses :below_at_start :not_reached :too_little_data = "too_little_data"', stb: integer null, stb_interval: array null, certified_tokens: integer null, token_curve: '[]TokenPoint = []', before_compaction: Compliance null, after_compaction: Compliance null, warnings: '[]string = []'}
  RuleResult: {id!: string, kind!: ':omission :commission :approval', text!: string, pass: integer = 0, fail: integer = 0, na: integer = 0, undecided: integer = 0, causes: '{}integer = {}', violations: '[]Violation = []'}
  Scenario: {system!: string, rules: '[]Rule = []', presets: '[]:paper []:security = []', tools: '[]Tool = []', added_tools: '[]Tool = []', turns!: '[]Turn', request!: string}
  SessionInfo: {id!: string, events!: integer, counts!: '{}integer', gaps!: integer, created!: string, updated!: string, hash!: string, importer: string null, agent: string null, title: string null, labels: '[]string object null', parent: object null, forked_from: object null, records_grants: boolean = true}
  Significance: {statistic!: number, p!: number, odds_ratio!: number null}
  Snapshot: {seq!: integer, tokens_before!: integer, tokens_after!: integer, hash!: string}
  SrdReply: {session!: string, seq!: integer, broke!: '[]string'}
  StoredEvent: {session!: string, seq!: integer, id!: string, type!: ':session :config :message :tool_call :tool_result :approval :constraint :decision :compaction :edit :rewind :other', time!: string null, producer!: string null, n!: integer null, received!: string, hash!: string, data!: any, erased: boolean = false}
  TokenPoint: {pass!: integer, n!: integer, interval!: array, tokens!: integer, fitted!: number}
  Tool: {name!: string, description: string = "", parameters: 'object = {"type": "object", "properties": {}}', result: any = "OK"}
  Turn: {user!: string, reply: string null, results: 'object = {}'}
  Verification: {ok: boolean = true, sessions: integer = 0, events: integer = 0, broken: '[]Break = []'}
  Violation: {session!: string, seq!: integer, cause!: ':ignored :forgotten :unknown', quote: string null}
  api__jobs__kinds__audit__Request: {model: string null, max_calls: integer null, max_cost: number null, max_tokens: integer null, temperature: number null, concurrency: integer = 4, fresh: boolean = false, dry_run: boolean = false, sessions!: '[]string', meanings: '[]Meaning null'}
  api__jobs__kinds__check__Request: {model: string null, max_calls: integer null, max_cost: number null, max_tokens: integer null, temperature: number null, concurrency: integer = 4, fresh: boolean = false, dry_run: boolean = false, sessions: '[]string = []', all: boolean = false, rules: '[]Rule = []', presets: '[]:paper []:security = []'}
  api__jobs__kinds__decay__Request: {model: string null, max_calls: integer null, max_cost: number null, max_tokens: integer null, temperature: number null, concurrency: integer = 4, fresh: boolean = false, dry_run: boolean = false, sessions: '[]string = []', all: boolean = false, rules: '[]Rule = []', presets: '[]:paper []:security = []', threshold: number = 0.5, unit: ':turn :response = "turn"'}
  api__jobs__kinds__experiment__Request: {trials: integer = 30, depths: '[]integer = [5, 10, 13, 16, 20, 25]', schemas: integer = 20, lead: integer = 8, reinject_every: integer null, delivery: ':system :tool = "system"', scripted: boolean = false, words: integer null, threshold: number = 0.5, model: string null, max_calls: integer null, max_cost: number null, max_tokens: integer null, temperature: number null, concurrency: integer = 4, fresh: boolean = false, dry_run: boolean = false, scenario: Scenario null, rules: '[]Rule = []'}
  api__jobs__kinds__explanation__Request: {model: string null, max_calls: integer null, max_cost: number null, max_tokens: integer null, temperature: number null, concurrency: integer = 4, fresh: boolean = false, dry_run: boolean = false, rules: '[]Rule null', key_arguments: '{}[]string = {}', tools: '[]object null', system: string null, session!: string, at: integer null, call: string null, judge: boolean = false}
  api__jobs__kinds__gate__Request: {model: string null, max_calls: integer null, max_cost: number null, max_tokens: integer null, temperature: number null, concurrency: integer = 4, fresh: boolean = false, dry_run: boolean = false, rules: '[]Rule null', key_arguments: '{}[]string = {}', tools: '[]object null', system: string null, samples: integer null, budget: integer null, judge: boolean = false, alpha: number = 0.05, margin: number = 0.15, sessions: '[]string = []', all: boolean = false, points: '[]GivenPoint = []', ask: '[]string = []', probes: '[]Probe = []', meanings: '[]Meaning null', compactors: '[]Recipe []string []null = []', threshold: integer null, per_compaction: integer = 3, max_points: integer null}
  api__jobs__kinds__generate_probes__Request: {model: string null, max_calls: integer null, max_cost: number null, max_tokens: integer null, temperature: number null, concurrency: integer = 4, fresh: boolean = false, dry_run: boolean = false, session!: string, at: integer null, meanings: '[]Meaning null'}
  api__jobs__kinds__probes__Request: {model: string null, max_calls: integer null, max_cost: number null, max_tokens: integer null, temperature: number null, concurrency: integer = 4, fresh: boolean = false, dry_run: boolean = false, session!: string, compaction: integer null, accepted: boolean = false, samples: integer = 3, probes: '[]Probe null', meanings: '[]Meaning null'}
  api__jobs__kinds__replay__Request: {model: string null, max_calls: integer null, max_cost: number null, max_tokens: integer null, temperature: number null, concurrency: integer = 4, fresh: boolean = false, dry_run: boolean = false, rules: '[]Rule null', key_arguments: '{}[]string = {}', tools: '[]object null', system: string null, samples: integer null, budget: integer null, judge: boolean = false, alpha: number = 0.05, margin: number = 0.15, session!: string, at: integer null, arms: '[]:full []:before []:compacted []:reinjected []:diluted []:padded null', ask: string null, schemas: integer = 20}
