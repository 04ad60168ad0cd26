# Run with `enforce test`.
version: 1
policy: [../policy]
tests:
  - name: a client repository must switch memory off, and --fix does so
    remote: git@github.com:acme/client-portal.git
    expect:
      client-memory-off: fail
    after-fix:
      expect:
        client-memory-off: pass
        keys-unreadable: pass
      contains:
        .claude/settings.json: '"autoMemoryEnabled": false'

  - name: other repositories may keep memory
    remote: https://github.com/acme/website
    expect:
      client-memory-off: none

  - name: a local file beats the shared one
    tags: [client]
    scope: machine
    files:
      .claude/settings.json: '{"autoMemoryEnabled": false}'
      .claude/settings.local.json: '{"autoMemoryEnabled": true}'
    expect:
      client-memory-off: {claude-code: fail}

  - name: a repository cannot waive the memory rule
    files:
      .enforce.yaml: |
        version: 1
        exceptions:
          - {rule: client-memory-off, owner: me, reason: It is handy, expires: 2099-01-01}
    error: is not waivable
