"""Short ways to write chat messages in tests."""

import json


def system(content):
    return {"role": "system", "content": content}


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def calls(*ids, text=None, name="bash", **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return assistant(text) | {
        "tool_calls": [{"id": id, "type": "function", "function": function} for id in ids]
    }


def result(id, content="ok"):
    return {"role": "tool", "tool_call_id": id, "content": content}


def talk(completion, messages, *prompts):
    """Take one turn for each prompt, as a chat loop does."""
    for prompt in prompts:
        messages.append(user(prompt))
        messages.append(completion(model="m", messages=messages)["choices"][0]["message"])
    return messages


def stored(store, log, *types):
    log.flush()
    return list(store.events(log.session, types=types))
