version: 1
extends: default
files:
  write: [~/.codex]
  exec: [~/.codex]
  # An unsupervised codex obeys these later.
  protect: [~/.codex/config.toml, ~/.codex/hooks.json, ~/.codex/AGENTS.md, ~/.codex/rules]
network:
  - {host: api.openai.com, ports: [443]}
  - {host: chatgpt.com, ports: [443]}
credentials:
  - {env: OPENAI_API_KEY, from: "env:OPENAI_API_KEY", hosts: [api.openai.com], optional: true}
  - {env: CODEX_API_KEY, from: "env:CODEX_API_KEY", hosts: [api.openai.com], optional: true}
env:
  pass: [OPENAI_BASE_URL]
