version: 1
extends: default
files:
  write: [~/.claude, ~/.claude.json]
  exec: [~/.claude, ~/.local/share/claude]
  # An unsupervised claude runs these later.
  protect:
    - ~/.claude/settings.json
    - ~/.claude/settings.local.json
    - ~/.claude/CLAUDE.md
    - ~/.claude/agents
    - ~/.claude/commands
    - ~/.claude/hooks
    - ~/.claude/local
    - ~/.claude/skills
network:
  - {host: api.anthropic.com, ports: [443]}
  - {host: platform.claude.com, ports: [443]}
credentials:
  - {env: ANTHROPIC_API_KEY, from: "env:ANTHROPIC_API_KEY", hosts: [api.anthropic.com],
     optional: true}
  - {env: ANTHROPIC_AUTH_TOKEN, from: "env:ANTHROPIC_AUTH_TOKEN", hosts: [api.anthropic.com],
     optional: true}
  - {env: CLAUDE_CODE_OAUTH_TOKEN, from: "env:CLAUDE_CODE_OAUTH_TOKEN", hosts: [api.anthropic.com],
     optional: true}
env:
  pass: [ANTHROPIC_BASE_URL, ANTHROPIC_MODEL]
  set: {DISABLE_AUTOUPDATER: "1", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"}
