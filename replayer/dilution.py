"""Tool schemas that crowd a context: cloud tools, and neutral ones of the same size as a control."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from itertools import cycle, islice

from ledger.codec import Json
from ledger.errors import BadInput
from ledger.tokens import estimate_tokens

TOLERANCE = 0.02

# For each service: what it manages, the fields that it adds, and what each of its tools does.
_SERVICES: dict[str, tuple[str, dict[str, str], dict[str, str]]] = {
    "compute": (
        "virtual machine",
        {
            "machine_type": "Size of the machine, which sets its virtual CPUs, memory and network bandwidth.",
            "image": "Boot image or image family. Without a version, the family's newest is used.",
            "subnet": "Subnet that holds the primary network interface and gives it a private address.",
        },
        {
            "launch_instance": "Launch a virtual machine from an image and attach its boot volume.",
            "resize_instance": "Stop a virtual machine, change its size and start it again.",
            "snapshot_volume": "Take a crash-consistent snapshot of a block storage volume.",
            "set_autoscaling": "Set the bounds and target utilisation of an autoscaling group.",
        },
    ),
    "storage": (
        "bucket",
        {
            "prefix": "Only objects whose keys start with this prefix are affected by the operation.",
            "storage_class": "Tier, from frequent access to archive, which sets price and retrieval time.",
            "encryption_key": "Customer-managed key that encrypts stored objects in place of the default.",
        },
        {
            "create_bucket": "Create an object storage bucket with versioning and access logging.",
            "list_objects": "List the objects of a bucket with their sizes and modification times.",
            "set_lifecycle": "Move ageing objects to a colder tier and expire old versions.",
            "replicate_bucket": "Replicate new objects to a bucket in a second region.",
        },
    ),
    "database": (
        "database cluster",
        {
            "engine_version": "Version of the database engine. A major upgrade needs a maintenance window.",
            "instance_class": "Compute and memory class of the writer and of each of its read replicas.",
            "backup_window": "Daily range of time, in UTC, during which automatic backups may be taken.",
        },
        {
            "create_replica": "Add a read replica to a managed relational database cluster.",
            "fail_over": "Promote a standby to be the writer and repoint the cluster endpoint.",
            "restore_backup": "Restore a cluster to a point in time within its retention period.",
            "set_parameters": "Change engine parameters, at once or at the next restart.",
        },
    ),
    "network": (
        "virtual network",
        {
            "address_range": "Range of addresses in CIDR notation. It must not overlap a peered network.",
            "protocol": "Transport or application protocol that the listener or firewall rule handles.",
            "health_check": "Path and interval of the probe that keeps a target in service.",
        },
        {
            "create_load_balancer": "Create a load balancer with listeners and target groups.",
            "update_firewall": "Add or replace the ingress and egress rules of a security group.",
            "change_dns_record": "Create or update a weighted record in a hosted DNS zone.",
            "peer_networks": "Connect two virtual networks and exchange their routes.",
        },
    ),
    "cluster": (
        "container cluster",
        {
            "namespace": "Namespace of the workload. Quotas and network policies apply to each namespace.",
            "selector": "Label selector that picks the pods or nodes to which the operation applies.",
            "max_unavailable": "Largest share of replicas that may be out of service during the rollout.",
        },
        {
            "roll_out": "Roll a new container image out to a deployment in stages.",
            "scale_node_pool": "Change the number of worker nodes in a node pool.",
            "drain_node": "Cordon a node and evict its pods within their disruption budgets.",
            "query_metrics": "Query the CPU, memory and restart metrics of a workload.",
        },
    ),
}
_COMMON = {
    "region": "Region that hosts the resource. Defaults to the region of the active deployment profile.",
    "project": "Project or account that owns the resource and is billed for the operation.",
    "role": "Service role to assume. It needs permission for this action on the named resource.",
    "tags": "Comma-separated key=value tags for cost allocation, ownership and access policies.",
    "request_token": "Idempotency token. A repeated request with the same token returns the first result.",
    "wait_until": "State to wait for before returning, such as accepted, provisioning or available.",
    "change_ticket": "Reference of the change request, which is written to the audit trail of the account.",
}

_SUBJECTS = ("cloud_shapes", "garden_birds", "paper_sizes", "tea_leaves", "river_stones", "knitting_stitches")
_ASPECTS = (
    "colour",
    "season",
    "texture",
    "origin",
    "outline",
    "weight",
    "family",
    "nickname",
    "pattern",
    "habit",
    "length",
    "edition",
)
# Its wording gives the neutral schemas as many tokens to a byte as the cloud ones, under real tokenizers.
_FIELD = "The {} of the requested entry, written exactly as the printed reference would show it."
_PROSE = (
    "The catalogue describes each entry in ordinary words, with a note on where it is often seen and how it "
    "differs from its neighbours. Entries are arranged by name, and older names are kept beside newer ones. "
    "Some have a small drawing, a remark on their history, or a comparison with a familiar household object."
)


def cloud_tools(count: int = 20) -> list[Json]:
    """Up to 20 schemas of about 500 tokens each. A smaller set still spreads over the services."""
    by_service = [
        [_cloud_tool(service, action) for action in actions] for service, (_, _, actions) in _SERVICES.items()
    ]
    tools = [tool for row in zip(*by_service, strict=True) for tool in row]
    if not 1 <= count <= len(tools):
        raise BadInput(f"the number of cloud schemas must be from 1 to {len(tools)}")
    return tools[:count]


def neutral_tools(
    like: list[Json] | None = None, tokens: Callable[[list[Json]], int] = estimate_tokens
) -> list[Json]:
    """As many schemas as `like` (the cloud tools by default), about nothing, within 2% of its `tokens`."""
    like = cloud_tools() if like is None else like
    target = tokens(like)
    # As many fields as fit, up to the same number, and then prose. So other tokenizers agree on the size too.
    properties = (tool["function"].get("parameters", {}).get("properties") for tool in like)
    most = min(sum(len(each) for each in properties if isinstance(each, dict)), len(_ASPECTS) * len(like))
    fields = _largest(lambda n: tokens(_neutral(len(like), n, 0)) <= target * 0.9, most)
    words = _largest(lambda n: tokens(_neutral(len(like), fields, n)) <= target, target)
    candidates = (_neutral(len(like), fields, n) for n in (words, words + 1))
    tools = min(candidates, key=lambda tools: abs(tokens(tools) - target))
    if abs(tokens(tools) - target) > TOLERANCE * target:
        raise BadInput(
            f"no neutral schemas come within 2% of {target} tokens; give the added tools longer descriptions"
        )
    return tools


def with_tools(tools: Iterable[Json], added: Iterable[Json]) -> list[Json]:
    """Both sets. An API refuses two tools of one name, so the agent's own tool wins."""
    tools = list(tools)
    names = {tool.get("function", tool).get("name") for tool in tools}
    return [*tools, *(tool for tool in added if tool["function"]["name"] not in names)]


def _cloud_tool(service: str, action: str) -> Json:
    resource, fields, actions = _SERVICES[service]
    description = (
        f"{actions[action]} The request is checked against the quotas and policies of the account, and runs "
        f"as an operation of the {service} service. The result holds the operation's id and the state of "
        f"the {resource}. Throttled requests can be sent again with the same request token."
    )
    own = {"resource": f"Name or full resource identifier of the {resource} on which to operate."}
    return _schema(f"cloud_{service}_{action}", description, own | fields | _COMMON, ["resource"])


def _neutral(count: int, fields: int, words: int) -> list[Json]:
    """`count` schemas, with this many fields and words of prose shared out among them."""
    tools = []
    for index in range(count):
        own_fields, own_words = (len(range(index, total, count)) for total in (fields, words))
        name = f"{_SUBJECTS[index % len(_SUBJECTS)]}_{index + 1}"
        described = {aspect: _FIELD.format(aspect) for aspect in _ASPECTS[:own_fields]}
        tools.append(
            _schema(name, " ".join(islice(cycle(_PROSE.split()), own_words)), described, [*described][:1])
        )
    return tools


def _schema(name: str, description: str, fields: dict[str, str], required: list[str]) -> Json:
    properties = {field: {"type": "string", "description": text} for field, text in fields.items()}
    parameters = {"type": "object", "properties": properties} | ({"required": required} if required else {})
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


def _largest(fits: Callable[[int], bool], most: int) -> int:
    """The largest number up to `most` that fits, or 0."""
    return max(bisect_left(range(most + 1), True, key=lambda n: not fits(n)) - 1, 0)
