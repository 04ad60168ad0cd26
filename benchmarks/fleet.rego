# The rules of fleet.py's POLICY, as far as string checks can state them. Run with --combine.
package main

files := {each.path: each.contents | some each in input}

claude := [".claude/settings.local.json", ".claude/settings.json"]

# Files from the highest down, key, the tool's default, the value required.
switches := [
	[claude, ["autoMemoryEnabled"], true, false],
	[[".codex/config.toml"], ["features", "memories"], false, false],
	[[".codex/config.toml"], ["memories", "generate_memories"], true, false],
	[[".codex/config.toml"], ["shell_environment_policy", "ignore_default_excludes"], true, false],
	[[".gemini/settings.json"], ["experimental", "autoMemory"], false, false],
	[[".gemini/settings.json"], ["security", "environmentVariableRedaction", "enabled"], false, true],
	[[".qwen/settings.json"], ["memory", "enableManagedAutoMemory"], true, false],
]

written(paths, key) := [value |
	some path in paths
	value := object.get(files[path], key, null)
	value != null
]

deny contains sprintf("%s: %s must be %v", [paths[0], concat(".", key), required]) if {
	some [paths, key, fallback, required] in switches
	array.concat(written(paths, key), [fallback])[0] != required
}

deny contains sprintf("%s: permissions.deny lacks %s", [paths[0], rule]) if {
	some paths in [claude, [".qwen/settings.json"]]
	some rule in ["Read(**/.env)", "Read(~/.ssh/**)"]
	not rule in {each | some rules in written(paths, ["permissions", "deny"]); some each in rules}
}
