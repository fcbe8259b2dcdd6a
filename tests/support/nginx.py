"""A real nginx, with its default buffering, before one or more servers."""

import subprocess
from contextlib import contextmanager

from tests.support.services import eventually, free_port, listening, need

CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
  access_log off;
  client_body_temp_path body; proxy_temp_path proxy;
  fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
  upstream replicas {{ {replicas} }}
  server {{
    listen 127.0.0.1:{port};
    location / {{ proxy_pass http://replicas; proxy_set_header Host $http_host; }}
  }}
}}
"""


@contextmanager
def nginx(folder, *servers):
    """Gives its URL. Requests go to the servers in turn."""
    port, config = free_port(), folder / "nginx.conf"
    replicas = " ".join(f"server 127.0.0.1:{server.port} max_fails=0;" for server in servers)
    config.write_text(CONFIG.format(port=port, replicas=replicas))
    with subprocess.Popen([need("nginx"), "-p", folder, "-c", config, "-e", "stderr"]) as process:
        try:
            eventually(lambda: listening(port) or process.poll() is not None)
            assert process.poll() is None, "nginx did not start"
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
