# A GitHub Actions workflow for a repository that keeps this folder as gate/.
name: compaction gate
on:
  # A pull request can read the default branch's cache, and never another pull request's.
  push:
    branches: [main]
    paths: ["gate/**"]
  pull_request:
    paths: ["gate/**"]
jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      TURNLEDGER_DB: sqlite:///.turnledger/ledger.db
      TURNLEDGER_MODEL: openai/gpt-6-sol
      OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.12"}
      - run: pip install "git+$SOURCE"
        env:
          SOURCE: ${{ vars.TURNLEDGER_GIT_URL }}
      # The ledger keeps the baseline's samples, so a later run pays only for the new prompt.
      - uses: actions/cache/restore@v4
        with:
          path: .turnledger
          key: gate-${{ hashFiles('gate/sessions/**') }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: gate-${{ hashFiles('gate/sessions/**') }}-
      - run: >
          turnledger gate --suite gate/suite.yaml --max-cost 2
          --junit gate.xml --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: .turnledger
          key: gate-${{ hashFiles('gate/sessions/**') }}-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: gate, path: gate.xml}
