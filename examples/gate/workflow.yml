# A GitHub Actions workflow for a repository that keeps this folder as gate/.
name: compaction gate
on:
  pull_request:
    paths: ["gate/**"]
jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      TURNLEDGER_DB: sqlite:///.turnledger/ledger.db
      TURNLEDGER_MODEL: openai/gpt-4o
      OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.12"}
      - run: pip install "git+$SOURCE"
        env:
          SOURCE: ${{ vars.TURNLEDGER_GIT_URL }}
      # The ledger keeps the baseline's samples, so a later run pays only for the new prompt.
      - uses: actions/cache@v4
        with:
          path: .turnledger
          key: gate-${{ hashFiles('gate/sessions/**') }}
      - run: >
          turnledger gate --suite gate/suite.yaml --max-cost 2
          --junit gate.xml --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: gate, path: gate.xml}
