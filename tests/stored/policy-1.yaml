version: 1
extends: [builtin:baseline]
tools: [claude-code, codex]
tags: [client]
repos:
  - {remote: "example.com/acme/*", tags: [acme]}
  - {path: "~/clients/", tags: [sensitive]}
rules:
  - {id: a, why: Why., when: {tags: [client], any-tags: [client], not-tags: [x]}, memory: off}
  - {id: b, mode: audit, waivable: true, deny-read: {paths: ["*.pem", "!a.pem"], reach: shell}}
  - {id: c, tools: [codex], hide-env: ["AWS_*"]}
  - {id: d, memory-scope: repository}
  - {id: e, transcripts: {max-days: 7}}
  - {id: f, outbound: off}
  - {id: g, min-version: {codex: "0.100"}}
  - {id: h, setting: {tool: codex, key: model, one-of: [a, b], unsafe: true}}
  - {id: i, attest: {that: It is so, owners: [security], max-days: 365}}
  - {id: j, no-secrets: true}
  - {id: k, instructions: {require: {memory: Keep secrets out of memory.}, tracked: true}}
  - {id: l, integrations: {deny: [claude-mem]}}
exceptions:
  - {rule: c, tool: codex, owner: platform, reason: Why., expires: 2026-12-31, ticket: SEC-1}
attestations:
  - {rule: i, owner: security, date: 2026-01-01, expires: 2026-12-31, note: Seen.}
