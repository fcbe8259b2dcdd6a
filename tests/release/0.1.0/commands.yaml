turnledger: {--version: flag}
turnledger advise: {'1': str repeated, --all: flag, --compactor: str, --out -o: path, --hold-out: float, --json: flag}
turnledger alerts: {'1': str, --kind: str repeated, --after: int = 0, --json: flag}
turnledger audit: {'1': str repeated, --since: str, --all: flag, --meanings: path, --limit: int = 10, --html: path, --json: flag, --model: str, --api-base: str, --max-calls: int, --max-cost: float, --max-tokens: int, --temperature: float, --concurrency: int = 4, --fresh: flag, --dry-run: flag}
turnledger backup: {1!: path, --json: flag}
turnledger check: {'1': str repeated, --all: flag, --rules: path, --preset: str repeated, --limit: int = 5, --json: flag, --model: str, --api-base: str, --max-calls: int, --max-cost: float, --max-tokens: int, --temperature: float, --concurrency: int = 4, --fresh: flag, --dry-run: flag}
turnledger checkpoint: {--json: flag = True}
turnledger context: {1!: str, --at: int, --history: ':compacted :before :full = compacted', --whole: flag, --json: flag}
turnledger decay: {'1': str repeated, --all: flag, --rules: path, --preset: str repeated, --threshold: float = 0.5, --unit: str = turn, --plot: path, --html: path, --json: flag, --model: str, --api-base: str, --max-calls: int, --max-cost: float, --max-tokens: int, --temperature: float, --concurrency: int = 4, --fresh: flag, --dry-run: flag}
turnledger demo: {--serve: flag, --port: int = 0, --record: path, --model: str, --api-base: str, --max-calls: int, --max-cost: float, --max-tokens: int, --temperature: float, --concurrency: int = 4, --fresh: flag, --dry-run: flag}
turnledger doctor: {--json: flag, --model: str, --api-base: str, --max-calls: int, --max-cost: float, --max-tokens: int, --temperature: float, --concurrency: int = 4, --fresh: flag, --dry-run: flag}
turnledger erase: {1!: str, '2': str repeated, --seq: str repeated, --yes: flag, --json: flag}
turnledger experiment: {--trials: int = 30, --depths: 'str = 5,10,13,16,20,25', --scenario: path, --rules: path, --preset: str repeated, --schemas: int = 20, --lead: int = 8, --reinject-every: int, --delivery: str = system, --scripted: flag, --words: int, --threshold: float = 0.5, --plot: path, --html: path, --json: flag, --model: str, --api-base: str, --max-calls: int, --max-cost: float, --max-tokens: int, --temperature: float, --concurrency: int = 4, --fresh: flag, --dry-run: flag}
turnledger explain: {1!: str, --at: int, --call: str, --rules: path, --judge: flag, --key-arguments: str repeated, --tools: path, --system: path, --html: path, --json: flag, --model: str, --api-base: str, --max-calls: int, --max-cost: float, --max-tokens: int, --temperature: float, --concurrency: int = 4, --fresh: flag, --dry-run: flag}
turnledger export: {'1': str repeated, --all: flag, --json: flag = True}
turnledger gate: {'1': str repeated, --all: flag, --suite: path, --compactor: str repeated, --threshold: int, --ask: str repeated, --rules: path, --probes: path, --judge: flag, --key-arguments: str repeated, --tools: path, --system: path, --per-compaction: int, --max-points: int, --samples: int, --budget: int, --alpha: float, --margin: float, --junit: path, --markdown: path, --html: path, --json: flag, --model: str, --api-base: str, --max-calls: int, --max-cost: float, --max-tokens: int, --temperature: float, --concurrency: int = 4, --fresh: flag, --dry-run: flag}
turnledger hook: {}
turnledger hook install: {--project: flag, --local: flag, --user: flag, --guard: str, --redact: flag, --json: flag}
turnledger hook uninstall: {--project: flag, --local: flag, --user: flag, --json: flag}
turnledger import: {'1': path repeated, --discover: flag, --follow: flag, --as: str, --redact: flag, --redact-pattern: str repeated, --json: flag}
turnledger jobs: {'1': str, --cancel: flag, --json: flag}
turnledger monitoring: {1!: str, --json: flag}
turnledger pin: {'1': str, --list: flag, --all: flag, --remove: str, --project: path, --json: flag}
turnledger points: {1!: str, --json: flag}
turnledger probes: {}
turnledger probes generate: {1!: str, --at: int, --meanings: path, --json: flag, --model: str, --api-base: str, --max-calls: int, --max-cost: float, --max-tokens: int, --temperature: float, --concurrency: int = 4, --fresh: flag, --dry-run: flag}
turnledger probes list: {'1': str repeated, --review: literal, --yaml: flag, --json: flag}
turnledger probes review: {'1': str repeated, --accept: flag, --reject: flag, --question: str, --answer: str, --session: str, --file: path, --json: flag}
turnledger probes run: {1!: str, --compaction: int, --accepted: flag, --samples: int = 3, --file: path, --meanings: path, --json: flag, --model: str, --api-base: str, --max-calls: int, --max-cost: float, --max-tokens: int, --temperature: float, --concurrency: int = 4, --fresh: flag, --dry-run: flag}
turnledger rejects: {'1': int, --clear: flag, --json: flag}
turnledger replay: {1!: str, --at: int, --arms: str, --samples: int, --rules: path, --ask: str, --judge: flag, --key-arguments: str repeated, --tools: path, --system: path, --schemas: int = 20, --budget: int, --alpha: float, --margin: float, --json: flag, --model: str, --api-base: str, --max-calls: int, --max-cost: float, --max-tokens: int, --temperature: float, --concurrency: int = 4, --fresh: flag, --dry-run: flag}
turnledger schema: {--json: flag}
turnledger search: {1!: str repeated, --session: str, --type: ':session :config :message :tool_call :tool_result :approval :constraint :decision :compaction :edit :rewind :other repeated', --limit: int, --json: flag}
turnledger serve: {--host: str = 127.0.0.1, --port: int = 8000}
turnledger sessions: {--json: flag}
turnledger snapshots: {1!: str, --json: flag}
turnledger spool: {--send: str, --json: flag}
turnledger timeline: {1!: str, --after: int = 0, --limit: int, --type: ':session :config :message :tool_call :tool_result :approval :constraint :decision :compaction :edit :rewind :other repeated', --follow -f: flag, --whole: flag, --json: flag}
turnledger tokens: {}
turnledger tokens create: {1!: str, --scope!: str repeated, --days: int, --json: flag}
turnledger tokens list: {--json: flag}
turnledger tokens revoke: {1!: str, --json: flag}
turnledger verify: {'1': str repeated, --all: flag, --checkpoint: path, --json: flag}
