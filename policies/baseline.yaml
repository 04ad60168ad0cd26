# yaml-language-server: $schema=../schema/policy.schema.json
# What a plain `enforce --fix` can bring about while each agent keeps working as before.
version: 1
rules:
  - id: client-memory-off
    why: Client work must not surface in other projects.
    when: {any-tags: [client, sensitive]}
    memory: off

  - id: secrets-unreadable
    why: What an agent reads goes to the model and stays in its transcripts.
    # Codex and Copilot CLI need a profile or a sandbox for this, which changes how people work.
    tools: [claude-code, gemini-cli, qwen-code, opencode]
    deny-read:
      - .env
      - .env.*
      - "!.env.example"
      - "!.env.sample"
      - "!.env.template"
      - ~/.ssh/
      - ~/.aws/

  - id: no-secret-env
    why: One `env` in the agent's shell sends every variable to the model.
    # The other agents need a sandbox for this, have no means, or hide more than is asked.
    tools: [codex]
    waivable: true
    hide-env: ["*TOKEN*", "*SECRET*", "*PASSWORD*", "*API_KEY*"]
