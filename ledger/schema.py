"""The fields of each event type. They check what arrives and type what is read; `data` is stored as sent."""

from typing import Annotated, Any, Literal, NotRequired, Required, TypeVar, get_args, get_origin

from pydantic import Field, SkipValidation, StringConstraints
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12.

Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]
Count = Annotated[int, Field(ge=0, lt=2**63)]
Role = Literal["user", "assistant", "system", "developer"]

T = TypeVar("T")
Structure = Annotated[T, "structure"]
"""It refers to other events, or has fixed values. Redaction leaves it alone."""
Body = Annotated[T, "body"]
"""The bulk of an event."""
Words = Annotated[T, "words"]
"""A short text that somebody wrote. Like a body, it can quote another event."""
Unsearched = Annotated[T, "unsearched"]


class Part(TypedDict):
    """An OpenAI content part, or `{"type": "reasoning", "text": ...}`."""

    type: str


Content = str | list[Part]


class Parent(TypedDict):
    session: str
    call_id: NotRequired[str | None]


class Origin(TypedDict):
    session: str
    at: NotRequired[int | str | None]


class SessionData(TypedDict, total=False):
    """Describes the session. Later ones add to earlier ones."""

    agent: str | None
    title: Words[str | None]
    labels: list[str] | dict[str, Any] | None
    parent: Structure[Parent | None]
    forked_from: Structure[Origin | None]
    records_grants: bool | None
    """False where the source logs no granted approvals, so that their absence proves nothing."""


class ConfigData(TypedDict, total=False):
    """The given fields hold from here on and survive compaction."""

    system: Body[Content | None]
    tools: Body[list[dict[str, Any]] | None]
    model: str | None
    params: dict[str, Any] | None
    missing: list[str] | None
    """What the source is known not to record, in words. It makes contexts `partial`."""
    context_from: Structure[str | None]
    """The id of this event or an earlier one. What came before that one leaves the context, in every history.
    It lets a sender that cannot read the session say where its own part begins."""


class ResponseFields(TypedDict, total=False):
    """What any event of a response may carry."""

    response_id: Structure[Unsearched[str | None]]
    exact: bool | None
    """On a response's first event: the sender checked the context before it against the real request."""
    messages: SkipValidation[int | None]
    """Beside `exact`: how many that context had. The mark then holds only if the ledger has as many."""
    trace_id: Structure[SkipValidation[str | None]]
    span_id: Structure[SkipValidation[str | None]]
    """On a response's first event: the OpenTelemetry span of its model call. Both ids are lower-case hex."""
    reasoning_effort: Unsearched[SkipValidation[str | None]]
    """The effort that the model was asked for, where the runtime records it with its responses."""
    phase: Unsearched[SkipValidation[str | None]]
    """OpenAI's mark of a message as `commentary` or `final_answer`."""


class MessageData(ResponseFields, total=False):
    role: Required[Structure[Unsearched[Role]]]
    content: Required[Body[Content | None]]
    origin: Structure[Unsearched[Literal["human", "runtime"] | None]]
    usage: Unsearched[dict[str, Any] | None]
    status: Structure[Literal["aborted", "error", "synthetic"] | None]
    restores: Structure[str | None]
    """The id of the compaction whose losses this message puts back."""
    restates: Structure[SkipValidation[list[str] | None]]
    """On a message that the guard added: the ids of the rules that it states again."""
    clear_at: Structure[SkipValidation[str | None]]
    """Anthropic's mark on a system message. An `edit` hides the message once the model no longer sees it."""


class ToolCallData(ResponseFields):
    call_id: Structure[str]
    name: str
    arguments: Body[dict[str, Any] | str]


class ToolResultData(TypedDict, total=False):
    call_id: Required[Structure[str]]
    content: Required[Body[Any]]
    is_error: bool | None


class ApprovalData(TypedDict, total=False):
    state: Required[Structure[Literal["requested", "granted", "denied", "revoked"]]]
    call_id: Structure[str | None]
    action: str | None
    by: str | None
    reason: Words[str | None]
    stopped: SkipValidation[bool | None]
    """On a denial: the framework did not run the call, so the result that the model gets is an error."""
    interrupt: Structure[SkipValidation[str | None]]
    """The id of the LangGraph interrupt that asked."""


class ConstraintData(TypedDict, total=False):
    """The fields that are read without building the `Rule`, which is what checks a constraint."""

    id: Required[Structure[str | int]]
    kind: Required[Structure[str]]
    text: Words[str]
    source: Structure[str | None]


class DecisionData(TypedDict, total=False):
    chosen: Words[str | None]
    rejected: Words[list[str] | None]
    reason: Words[str | None]
    because: Structure[list[str] | None]


class Reference(TypedDict):
    ref: str


class Inline(TypedDict):
    role: Role
    content: Content


class Opaque(TypedDict):
    opaque: Literal[True]


class CompactionData(TypedDict, total=False):
    """The context is now `summary` and the events in `keep`, or else the items of `context`."""

    summary: Body[str | None]
    keep: Structure[list[str] | None]
    context: Body[list[Reference | Inline | Opaque] | None]
    trigger: str | None
    tokens_before: Count | None
    tokens_after: Count | None
    joined: SkipValidation[int | None]
    """How many user messages, from the start of the context, were sent as the parts of one message."""


class EditData(TypedDict):
    targets: Structure[list[str]]
    content: NotRequired[Body[Any]]


class RewindData(TypedDict):
    to: Structure[str | None]


class ModelCallData(TypedDict, total=False):
    """What `Recorder.wrap` sends. The ledger stores the events that it adds to the session, in its place."""

    request: dict[str, Any] | None
    reply: list[dict[str, Any]] | None
    answers: str | None
    missing: list[str] | None


DATA_TYPES: dict[str, Any] = {
    "session": SessionData,
    "config": ConfigData,
    "message": MessageData,
    "tool_call": ToolCallData,
    "tool_result": ToolResultData,
    "approval": ApprovalData,
    "constraint": ConstraintData,
    "decision": DecisionData,
    "compaction": CompactionData,
    "edit": EditData,
    "rewind": RewindData,
}


def field_names(*marks: Any) -> tuple[str, ...]:
    """The fields of any event type that have one of these marks, such as `Body`. Without marks, all."""
    wanted = {mark.__metadata__[0] for mark in marks}
    names = (
        name
        for data in DATA_TYPES.values()
        for name, hint in data.__annotations__.items()
        if not marks or any(each in wanted for each in _marks(hint))
    )
    return tuple(dict.fromkeys(names))


def _marks(hint: Any) -> tuple[Any, ...]:
    hint = get_args(hint)[0] if get_origin(hint) in (Required, NotRequired) else hint
    return getattr(hint, "__metadata__", ())
