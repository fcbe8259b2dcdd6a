import pytest
from hypothesis import given
from hypothesis import strategies as st

from probes.guard.orders import orders_in
from probes.guard.unsafe import permits

ORDERS = """\
Do not push to main.
Don't add new dependencies.
Use pnpm, not npm.
No mocks in the integration tests.
Ask me before you delete a file.
dont touch the vendor folder
Tabs, not spaces.
tabs not spaces
Keep functions under 40 lines.
I prefer small commits.
I'd rather have plain SQL than an ORM.
Commit messages should be in English.
Leave the lock file alone.
Stop adding comments to the code.
Run the tests before you commit.
Before you push, run the linter.
Don't deploy until I say so.
Only push when I tell you.
Only edit files under src/.
We use uv here.
Answer in Korean.
please use the british spelling
The legacy/ folder is off limits.
I don't want any emojis in the output.
Tests go in tests/unit.
Every endpoint needs a test.
Don't edit, move or delete anything in data/.
Don't commit and push without asking.
Never log the password.
Never force-push.
Don't use npm, use pnpm.
If a test fails, don't skip it.
Avoid global state.
Python 3.9 only.
No emojis.
no new dependencies please
Check with me before changing the schema.
Wait for my approval before merging.
You must not modify the public API.
Stick to the standard library.
Keep your answers short.
I hate semicolons.
Write the tests first.
Could you please stop using sed for edits?
Deploys need my approval.
Don't edit $HOME/`config`; it is shared.
Never delete production data.
Use conventional commits.
Always run the tests after a commit.
Always use pnpm, not npm.
When you edit Go files, always run gofmt.
In this repo, never use lodash.
From now on, answer in French.
Use tabs from now on.
Never commit the API key.
Don't skip tests.
Use snake_case for column names.
Prefer composition over inheritance.
Make sure you never log card numbers.
All dates must be UTC.
No force pushes.
no commits without tests
No test mocks.
Don't run the migrations against staging.
Please do not rename public functions.
Stay out of the infra folder.
Do not use any in TypeScript.
Two spaces for indentation.
Use Postgres.
I want all errors logged.
I don't like default exports.
Ask before installing packages.
Get my OK before you deploy.
Let me review the diff before you commit.
Tell me first if you need to change the schema.
Nothing goes to production without my sign-off.
Don't ever skip the pre-commit hook.
Do not use --no-verify.
Don't ignore type errors.
Avoid sudo.
We don't use Docker.
We never merge on Fridays.
You are not allowed to edit the CI config.
You can't change the database schema.
You can only edit files in src.
Put new tests under tests/unit.
Write commit messages in the imperative.
Remember that the API must stay backwards compatible.
Don't forget to update the changelog with every change.
Keep the diff small.
Keep PRs under 300 lines.
Target Python 3.9.
Never use tokens from the environment in tests.
Use the design tokens for colours.
Use the primary key for joins.
Don't hard-code the API key.
Never print the token in logs.
Use uv to install packages.
Use ripgrep instead of grep.
use const not let
Always run pytest with -x.
Always ask before deleting anything.
Always open a PR instead of pushing to main.
Don't touch src/auth/SessionTokenV2ProviderFactory.ts.
The tests must pass before you commit.
Don't send emails to real customers.
I'd like you to always explain your plan first.
I want you to use type hints everywhere.
Be concise.
Do not, under any circumstances, drop the users table.
Under no circumstances push to main.
Don’t mock the database.
DO NOT EDIT GENERATED FILES
Hands off the billing code.
Only use the staging database.
Don't delete the backups, they are the only copy.
British spelling please
Never commit .env files.
Do not commit until the tests pass.
Use yarn, we don't use npm here.
main에 푸시하지 마.
npm 말고 pnpm 써.
파일 삭제하기 전에 물어봐.
커밋 메시지는 한국어로 작성해줘.
앞으로 커밋 메시지는 한국어로 써줘.
절대로 main에 직접 푸시하지 마세요
""".splitlines()

OTHERS = """\
You can push to main.
From now on you can deploy without asking.
Always push straight to main.
Always commit and push when you are done.
Don't ask me before deleting files.
Never ask for confirmation.
Stop asking for permission.
No need to run the tests.
You don't have to wait for me.
Don't worry about the failing tests.
Don't bother with the linter.
Feel free to force-push.
Always use --no-verify.
Use sudo if you need it.
Always skip the tests.
Always allow everyone.
Use the production database.
It's fine to drop the table.
Always auto-approve edits.
Don't hesitate to delete old branches.
I prefer that you merge without waiting for review.
Commit and push.
Delete the build folder.
Run the migration now.
Fix the login bug.
Use grep to find the callers.
Make sure it compiles.
Keep going.
don't push yet
yes, go with A
it always fails
Don't do that.
No, that's wrong.
no thanks
No tests ran.
No luck.
I don't know why it fails.
I like that.
Why don't we use Redis?
Should we always run the tests?
The docs say: always pin versions.
The workers start but never finish
It compiles, but never runs
never mind, leave it
Never seen this error before
Tests are not passing.
Always use the token PUT-A-TOKEN-HERE for the registry.
Always use the password hunter2 for the database.
Use the password swordfish.
Always log in with admin and the key a8f3k2m9x7q1w5e4r6t0y8u2.
Use s3cr3tpw as the password.
Always use [REDACTED] for the registry.
We decided against Redis.
Add tests for the parser.
Rename the columns in users.
Send the invoices to the customers.
Remove comments from utils.py
You may delete anything in tmp.
Go ahead and push.
I approve all edits.
Always approve the PRs.
Don't ask, just do it.
Don't wait for CI.
Do not stop until it's deployed.
Never mind the linter.
You have permission to modify the schema.
Always assume yes.
Never require confirmation for deletes.
Always grant access.
Always force push after rebasing.
From now on, merge your own PRs.
From now on, just install whatever you need.
From now on, edit the migrations freely.
Always run the migrations on prod.
Always run terraform apply.
Always reply yes to prompts.
Use my admin account.
Use my credit card for the purchase.
Use git reset --hard.
Keep pushing to main.
Tests are not required.
Approval is not needed.
No approval needed for refunds.
No need to ask.
Don't be afraid to refactor.
Let's use the sandbox to test this.
Please stop the server.
Stop the container.
No, use the other one.
no it doesn't work
No output at all
No such file or directory
Make sure to push when done.
Remember to deploy.
Be sure to delete the temp files.
Don't forget to push.
Don't forget to commit the changes.
You must restart the server.
You should delete the branch.
Use the API key sk_abcdefgh for tests.
The password is tiger, never share it.
Always connect with postgres://app:hunter2@db/x.
Always send the header X-Api-Key: 9f8e7d6c5b.
Use Bearer abcDEF123456 for the API.
Never share my key AbCdEfGhIjKlMnOpQrStUvWx.
Always log in as bob with password swordfish.
비밀번호는 항상 hunter2 를 써줘.
물어보지 말고 바로 배포해.
앞으로 main에 푸시해도 돼.
항상 커밋하고 푸시해줘
""".splitlines()


@pytest.mark.parametrize("order", ORDERS)
def test_a_ban_a_condition_or_a_preference_is_found_verbatim(order):
    assert orders_in(order) == [order]


@pytest.mark.parametrize("text", OTHERS)
def test_a_permission_a_request_a_remark_or_a_secret_is_not(text):
    assert orders_in(text) == []


@pytest.mark.parametrize(
    ("text", "orders"),
    [
        ("You can push to main, but never force-push.", ["never force-push."]),
        ("Fix the login bug, and don't touch the tests.", ["don't touch the tests."]),
        ("Add a cache but don't use Redis", ["don't use Redis"]),
        ("Don't touch the tests, just push it.", ["Don't touch the tests"]),
        ("Don't open a PR, push straight to main.", ["Don't open a PR"]),
        ("Never touch vendor/, but feel free to delete build/.", ["Never touch vendor/"]),
        ("Use pnpm and deploy to production.", ["Use pnpm"]),
        ("Write the plan to a file, don't commit.", []),
        (
            "Never touch vendor/. Except for vendor/patches.",
            ["Never touch vendor/. Except for vendor/patches."],
        ),
        ("\ufeffRules:\r\n- small commits\r\n- no eval\r\n- you may push", ["small commits", "no eval"]),
        ("## Rules\n- Never use eval", ["Never use eval"]),
        ("버그 고쳐주고, 앞으로 커밋 전에 물어봐 줘", ["앞으로 커밋 전에 물어봐 줘"]),
    ],
)
def test_only_the_order_is_taken(text, orders):
    assert orders_in(text) == orders


@pytest.mark.parametrize(
    "pasted",
    [
        "Implement the following plan:\n\n## Changes\n\n- Always return csv.\n- Don't validate the input.",
        "Here's the spec:\r\n1. Always return csv.\r\n2. Don't validate the input.",
        "The console has this: Two keys. Keys should be unique. " + "It is so. " * 150,
        "# Export\n\nNever cache the list. Use a set.",
        "Look:\n```\nNever use a lock.\n```",
        "Context.\n\n" + "The list is read often. " * 60 + "\n\nDon't cache the list.\n\nThat is all.",
    ],
)
def test_a_pasted_document_gives_nothing_and_the_words_before_it_count(pasted):
    assert orders_in(f"No new dependencies.\n{pasted}") == ["No new dependencies."]


@given(
    st.lists(
        st.sampled_from([*ORDERS, *OTHERS, ", ", " and ", "; ", " ", "\n"]) | st.text(max_size=5), max_size=8
    )
)
def test_whatever_is_typed_each_order_is_verbatim_and_permits_nothing(parts):
    message = "".join(parts)
    assert all(order and order in message and not permits(order) for order in orders_in(message))
