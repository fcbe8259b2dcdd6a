"""Record an agent from its OpenTelemetry traces.

`otlp` decodes spans, `calls` reads the model calls among them, and `intake` stores those in order.
"""
