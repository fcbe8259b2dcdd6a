// A TypeScript agent that knows nothing of turnledger. It has only the usual OTEL_* and OPENAI_* variables.
import { readFileSync } from "node:fs";
import { setSession } from "@arizeai/openinference-core";
import { OpenAIInstrumentation } from "@arizeai/openinference-instrumentation-openai";
import { context } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { detectResources, envDetector } from "@opentelemetry/resources";
import { NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import OpenAI from "openai";

type Message = OpenAI.ChatCompletionMessageParam;

const script = JSON.parse(readFileSync("script.json", "utf-8"));
// This processor sends each span by itself, without waiting, so they may overtake each other.
const tracing = new NodeTracerProvider({
  resource: detectResources({ detectors: [envDetector] }),
  spanProcessors: [new SimpleSpanProcessor(new OTLPTraceExporter())],
});
tracing.register();
new OpenAIInstrumentation().manuallyInstrument(OpenAI);
const client = new OpenAI();

async function step(history: Message[]): Promise<boolean> {
  const reply = await client.chat.completions.create({
    model: "mock",
    messages: [{ role: "system", content: script.system }, ...history],
    tools: [{ type: "function", function: script.tool }],
  });
  const message = reply.choices[0].message;
  history.push(message);
  for (const call of message.tool_calls ?? []) {
    const path = call.type === "function" && JSON.parse(call.function.arguments).path;
    history.push({ role: "tool", tool_call_id: call.id, content: `Edited ${path}` });
  }
  return Boolean(message.tool_calls);
}

context.with(setSession(context.active(), { sessionId: script.session }), async () => {
  let history: Message[] = [];
  let lastTurn: Message[] = [];
  for (const turn of script.turns) {
    if (turn.summary) history = [{ role: "user", content: turn.summary }, ...(turn.keep ? lastTurn : [])];
    const start = history.length;
    history.push({ role: "user", content: turn.prompt });
    while (await step(history));
    lastTurn = history.slice(start);
  }
  await tracing.shutdown();
});
