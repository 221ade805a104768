"""Install Ollama and llama.cpp into .cache/servers, and run a small real model on each."""

import os
import re
import shutil
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from anyy.models.local import weights

HOME = Path(__file__).parents[2] / ".cache" / "servers"
MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
WINDOW = 2_048
START_S = 120

# The model was not trained to call tools, but with these it imitates a call that it has seen.
MODELFILE = '''FROM ./weights
PARAMETER top_k 1
PARAMETER num_thread 1
PARAMETER stop <|im_end|>
TEMPLATE """<|im_start|>system
{{ .System }}
{{- range .Tools }} You can call {{ .Function.Name }}.{{ end }}<|im_end|>
{{ range $message := .Messages }}
{{- if ne $message.Role "system" }}<|im_start|>{{ $message.Role }}
{{ $message.Content }}
{{- if .ToolCalls }}<tool_call>
{{- range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{- end }}</tool_call>{{ end }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
"""
'''
CHAT_TEMPLATE = """{% for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or "" }}
{%- if loop.first %}{% for tool in tools or [] %} You can call {{ tool.function.name }}.{% endfor %}
{%- endif %}
{%- for call in message.tool_calls or [] %}<tool_call>{"name": "{{ call.function.name }}", \
"arguments": {{ call.function.arguments | tojson }}}</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


@contextmanager
def ollama():
    """Yields its base URL and the model's GGUF file, which it converts from safetensors."""
    program, address = _installed("ollama", "ollama"), _free_address()
    environment = os.environ | {
        "HOME": str(HOME),
        "OLLAMA_HOST": address,
        "OLLAMA_MODELS": str(HOME / "models"),
        "OLLAMA_CONTEXT_LENGTH": str(WINDOW),
        "OLLAMA_NO_CLOUD": "1",
    }
    if not (HOME / "weights" / "tokenizer.json").exists():
        folder = weights.on_disk(MODEL) or weights.fetch(MODEL, print)
        shutil.copytree(folder, HOME / "weights", dirs_exist_ok=True)
    (HOME / "Modelfile").write_text(MODELFILE)
    run = {"env": environment, "cwd": HOME, "check": True, "capture_output": True, "text": True}
    with _serving([program, "serve"], address, environment):
        subprocess.run([program, "create", "smol"], **run)
        shown = subprocess.run([program, "show", "smol", "--modelfile"], **run).stdout
        yield f"http://{address}/v1", re.search(r"(?m)^FROM (.+)", shown)[1]


@contextmanager
def llama_cpp(gguf):
    program, address = _installed("llama.cpp", "llama-server"), _free_address()
    host, port = address.split(":")
    options = {
        "--model": gguf,
        "--alias": "smol",
        "--host": host,
        "--port": port,
        "--ctx-size": WINDOW,
        "--parallel": 1,
        "--threads": 1,
        "--temp": 0,
        "--override-kv": "tokenizer.ggml.pre=str:smollm",
        "--chat-template": CHAT_TEMPLATE,
    }
    words = [str(word) for option in options.items() for word in option]
    with _serving([program, "--offline", "--jinja", *words], address, os.environ):
        yield f"http://{address}/v1"


def _installed(package, program):
    path = HOME / package / "bin" / program
    if not path.exists():
        create = ["micromamba", "create", "--quiet", "--yes", "--prefix", HOME / package]
        subprocess.run([*create, "--channel", "conda-forge", f"{package}=*=cpu*"], check=True)
    return path


def _free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


@contextmanager
def _serving(command, address, environment):
    log = HOME / f"{command[0].name}.log"
    with log.open("wb") as file:
        server = subprocess.Popen(command, env=environment, stdout=file, stderr=file)
    try:
        deadline = time.monotonic() + START_S
        while not _answers(address):
            assert server.poll() is None and time.monotonic() < deadline, f"see {log}"
            time.sleep(0.2)
        yield
    finally:
        server.terminate()
        server.wait()


def _answers(address):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with suppress(OSError), direct.open(f"http://{address}/v1/models", timeout=5):
        return True
    return False
