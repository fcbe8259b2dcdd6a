"""What a sender may put in an event. These types only check: `data` is stored as it was sent."""

from typing import Annotated, Any, Literal, NotRequired, Required

from pydantic import AfterValidator, Field, StringConstraints, TypeAdapter
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12.

from ledger.rules import Rule

Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]
Count = Annotated[int, Field(ge=0, lt=2**63)]
Role = Literal["user", "assistant", "system", "developer"]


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
    title: str | None
    labels: list[str] | dict[str, Any] | None
    parent: Parent | None
    forked_from: Origin | None
    records_grants: bool | None
    """False where the source logs no granted approvals, so that their absence proves nothing."""


class ConfigData(TypedDict, total=False):
    """The given fields hold from here on and survive compaction."""

    system: Content | None
    tools: list[dict[str, Any]] | None
    model: str | None
    params: dict[str, Any] | None
    missing: list[str] | None
    """What the source is known not to record, in words. It makes contexts `partial`."""
    context_from: str | None
    """The id of this event or an earlier one. What came before that one leaves the context, in every history.
    It lets a sender that cannot read the session say where its own part begins."""


class MessageData(TypedDict, total=False):
    role: Required[Role]
    content: Required[Content | None]
    origin: Literal["human", "runtime"] | None
    response_id: str | None
    usage: dict[str, Any] | None
    status: Literal["aborted", "error", "synthetic"] | None
    restores: str | None
    """The id of the compaction whose losses this message puts back."""
    exact: bool | None
    """On a response's first event: the sender checked the context before it against the real request.
    It may add `messages`, how many that context had; the mark then holds only if the ledger has as many."""


class ToolCallData(TypedDict, total=False):
    call_id: Required[str]
    name: Required[str]
    arguments: Required[dict[str, Any] | str]
    response_id: str | None
    exact: bool | None


class ToolResultData(TypedDict, total=False):
    call_id: Required[str]
    content: Required[Any]
    is_error: bool | None


class ApprovalData(TypedDict, total=False):
    state: Required[Literal["requested", "granted", "denied", "revoked"]]
    call_id: str | None
    action: str | None
    by: str | None
    reason: str | None


class DecisionData(TypedDict, total=False):
    chosen: str | None
    rejected: list[str] | None
    reason: str | None
    because: list[str] | None


class Reference(TypedDict):
    ref: str


class Inline(TypedDict):
    role: Role
    content: Content


class Opaque(TypedDict):
    opaque: Literal[True]


class CompactionData(TypedDict, total=False):
    """The context is now `summary` and the events in `keep`, or else the items of `context`."""

    summary: str | None
    keep: list[str] | None
    context: list[Reference | Inline | Opaque] | None
    trigger: str | None
    tokens_before: Count | None
    tokens_after: Count | None


class EditData(TypedDict):
    targets: list[str]
    content: NotRequired[Any]


class RewindData(TypedDict):
    to: str | None


def _one_form(data: CompactionData) -> CompactionData:
    if data.get("context") is not None and (data.get("summary") is not None or data.get("keep")):
        raise ValueError("give `summary` and `keep`, or `context`, but not both")
    return data


DATA_TYPES: dict[str, Any] = {
    "session": SessionData,
    "config": ConfigData,
    "message": MessageData,
    "tool_call": ToolCallData,
    "tool_result": ToolResultData,
    "approval": ApprovalData,
    "constraint": Rule,
    "decision": DecisionData,
    "compaction": Annotated[CompactionData, AfterValidator(_one_form)],
    "edit": EditData,
    "rewind": RewindData,
    "other": Any,
}


class Envelope(TypedDict, total=False):
    session: Required[Name]
    id: Name | None
    time: str | float | None
    producer: Name | None
    n: Annotated[int, Field(ge=1, lt=2**63)] | None


def _event_type(name: str, data: Any) -> Any:
    fields = {**Envelope.__annotations__, "type": Required[Literal[name]], "data": Required[data]}
    return TypedDict(f"{name.title().replace('_', '')}Event", fields, total=False)  # type: ignore[operator]


EVENT_SCHEMAS: dict[str, TypeAdapter[Any]] = {
    name: TypeAdapter(_event_type(name, data)) for name, data in DATA_TYPES.items()
}
