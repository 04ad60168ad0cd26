"""Policies fetched with git."""

import os
import shutil
import subprocess
import sys

import pytest


def publish(scene, rule):
    policy = {"version": 1, "tools": ["claude-code"], "rules": [{"id": rule, "memory": "off"}]}
    scene.write({"/org/policy/rules.yaml": policy})
    scene.git("init", "-q", "-b", "main", cwd=scene.path("/org"))
    return scene.commit(cwd=scene.path("/org"))


def source(scene, ref):
    return f"git+{scene.path('/org').as_uri()}@{ref}#subdirectory=policy"


def judge(scene, ref, *flags):
    return scene.run("--policy", source(scene, ref), "--format", "json", *flags)


def rule_of(run):
    return run.data["results"][0]["rule"]


def age_the_cache(scene):
    for note in scene.home.rglob("ref-*"):
        os.utime(note, (0, 0))


def test_the_report_names_the_commit_and_the_repository_stays_clean(scene):
    commit = publish(scene, "one")
    assert judge(scene, "main").data["policy"] == [
        {"source": source(scene, "main"), "commit": commit}
    ]
    assert commit[:12] in scene.run("--policy", source(scene, "main")).out
    assert scene.git("status", "--porcelain", "--ignored") == ""


def test_a_pinned_commit_works_offline(scene):
    pinned = publish(scene, "one")
    publish(scene, "two")
    assert rule_of(judge(scene, pinned)) == "one"
    shutil.rmtree(scene.path("/org"))
    age_the_cache(scene)
    run = judge(scene, pinned, "--refresh")
    assert (rule_of(run), run.data["warnings"]) == ("one", [])


def test_a_moving_ref_is_refreshed_when_old_or_on_request(scene):
    publish(scene, "one")
    judge(scene, "main")
    publish(scene, "two")
    assert rule_of(judge(scene, "main")) == "one"
    assert rule_of(judge(scene, "main", "--refresh")) == "two"
    publish(scene, "three")
    age_the_cache(scene)
    assert rule_of(judge(scene, "main")) == "three"


def test_offline_a_moving_ref_uses_the_cache_and_warns(scene):
    commit = publish(scene, "one")
    judge(scene, "main")
    shutil.rmtree(scene.path("/org"))
    age_the_cache(scene)
    run = judge(scene, "main")
    assert rule_of(run) == "one"
    assert f"using the cached commit {commit[:12]}" in run.data["warnings"][0]


def test_an_annotated_tag_and_a_short_commit(scene):
    commit = publish(scene, "one")
    scene.git("tag", "-a", "v1", "-m", "v1", cwd=scene.path("/org"))
    publish(scene, "two")
    for ref in ("v1", commit[:10]):
        assert judge(scene, ref).data["policy"][0]["commit"] == commit


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("/org@", "/gone@"), "cannot fetch"),
        (("@main", "@nope"), "cannot fetch"),
        (("=policy", "=other"), "there is no policy at"),
        (("#subdirectory=policy", ""), "holds no policy files"),
        (("=policy", "=../.."), "must be inside its repository"),
        (("git+", "git+ext::"), "a git source is written"),
        (("git+", "git+--upload-pack="), "a git source is written"),
    ],
)
def test_no_policy_is_never_a_pass(scene, change, message):
    publish(scene, "one")
    run = scene.run("--policy", source(scene, "main").replace(*change))
    assert (run.code, run.out) == (2, "")
    assert message in run.err


def test_a_hooks_git_variables_do_not_redirect_the_fetch(scene):
    commit = publish(scene, "one")
    scene.write({"a.txt": "a"})
    head, index = scene.commit(), scene.path(".git/index").read_bytes()
    scene.env["GIT_DIR"] = str(scene.path(".git"))
    scene.env["GIT_INDEX_FILE"] = str(scene.path(".git/index"))
    assert judge(scene, "main").data["policy"][0]["commit"] == commit
    assert (scene.git("rev-parse", "HEAD"), scene.path(".git/index").read_bytes()) == (head, index)


def test_the_users_git_configuration_applies(scene):
    publish(scene, "one")
    scene.git("config", "--global", f"url.{scene.root.as_uri()}/.insteadOf", "acme:")
    run = scene.run("--policy", "git+acme:org@main#subdirectory=policy", "--format", "json")
    assert rule_of(run) == "one"


def test_runs_that_share_a_cold_cache(scene):
    commit = publish(scene, "one")
    command = [sys.executable, "-m", "agent_enforce", "--scope", "repo"]
    command += ["--policy", source(scene, "main")]
    runs = [
        subprocess.Popen(command, cwd=scene.repo, env=scene.env, stdout=subprocess.PIPE, text=True)
        for _ in range(6)
    ]
    for run in runs:
        assert commit[:12] in run.communicate()[0]
        assert run.returncode == 1
    assert not list(scene.home.rglob("tmp-*"))


def test_a_token_in_the_url_is_not_repeated(scene):
    run = scene.run("--policy", f"git+{scene.root.as_uri()}/gone?token=plain-words@v1")
    assert "cannot fetch" in run.err
    assert "plain-words" not in run.err
