"""Tags from outside, exceptions, and what a repository cannot do to an inherited rule."""

from datetime import date

import pytest

RULE = {"id": "m", "when": {"tags": ["client"]}, "memory": "off"}
EXCEPTION = {"rule": "m", "owner": "platform", "reason": "Migrating", "expires": "2026-07-01"}


def judge(scene, org, own=None, *flags):
    scene.write({"/org.yaml": {"version": 1, "tools": ["claude-code"], "rules": [RULE], **org}})
    scene.write({".enforce.yaml": {"version": 1, **own}} if own else {})
    return scene.run("--policy", scene.path("/org.yaml"), "--format", "json", *flags)


@pytest.mark.parametrize(
    ("url", "tagged"),
    [
        ("https://github.com/acme/client-a", True),
        ("https://me:pw@GitHub.com/Acme/client-a.git/", True),
        ("git@github.com:acme/client-a.git", True),
        ("ssh://git@ssh.github.com:443/acme/client-a.git", True),
        ("git@github.com-work:acme/client-a.git", True),
        ("work:acme/client-a", True),
        ("https://github.com./acme/client%2Da", True),
        ("https::https://me:p/pw@github.com/acme/client-a", True),
        ("git@gitlab.com:acme/client-a", False),
        ("work:acme/website", False),
        ("https://github.com/acme/website", False),
        ("https://github.com.example.com/acme/client-a", False),
    ],
)
def test_tags_by_remote(scene, url, tagged):
    scene.git("remote", "add", "upstream", url)
    run = judge(scene, {"repos": [{"remote": "github.com/acme/client-*", "tags": ["client"]}]})
    assert (run.code, run.data["tags"]) == ((1, ["client"]) if tagged else (0, []))
    assert "pw@" not in run.out


@pytest.mark.parametrize(("path", "code"), [("{}", 1), ("{}/re*", 1), ("repo", 1), ("{}/x", 0)])
def test_tags_by_path(scene, path, code):
    tagging = {"path": path.format(scene.root.as_posix()), "tags": ["client"]}
    assert judge(scene, {"repos": [tagging]}).code == code


@pytest.mark.parametrize(
    ("today", "status", "state", "warning"),
    [
        (date(2026, 6, 16), "waived", "active", None),
        (date(2026, 6, 17), "waived", "expiring", "expires in 14 days"),
        (date(2026, 7, 1), "waived", "expiring", "expires today"),
        (date(2026, 7, 2), "fail", "expired", "expired on 2026-07-01"),
    ],
)
def test_the_life_of_an_exception(scene, today, status, state, warning):
    scene.today = today
    run = judge(scene, {"tags": ["client"], "exceptions": [EXCEPTION | {"ticket": 12}]})
    assert (run.result("m", "claude-code")["status"], run.code) == (status, status == "fail")
    assert [(e["state"], e["ticket"]) for e in run.data["exceptions"]] == [(state, "12")]
    assert [warning in each for each in run.data["warnings"]] == [True] * bool(warning)


def test_an_unused_exception_is_reported(scene):
    scene.write({".claude/settings.json": {"autoMemoryEnabled": False}})
    run = judge(scene, {"tags": ["client"], "exceptions": [EXCEPTION]})
    assert run.code == 0
    assert "is unused" in run.data["warnings"][0]


@pytest.mark.parametrize(
    ("narrowed", "status"),
    [
        ({"repo": "github.com/acme/a"}, "waived"),
        ({"repo": "github.com/acme/b"}, "fail"),
        ({"tool": "claude-code"}, "waived"),
        ({"tool": "codex"}, "fail"),
    ],
)
def test_an_exception_reaches_only_what_it_names(scene, narrowed, status):
    scene.git("remote", "add", "origin", "git@github.com:acme/a.git")
    run = judge(scene, {"tags": ["client"], "exceptions": [EXCEPTION | narrowed]})
    assert run.result("m", "claude-code")["status"] == status


def test_a_waived_rule_is_not_fixed(scene):
    judge(scene, {"tags": ["client"], "exceptions": [EXCEPTION]}, None, "--fix")
    assert not scene.path(".claude").exists()


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"exceptions": [EXCEPTION]}, "is not waivable"),
        ({"rules": [RULE | {"mode": "audit"}]}, "cannot be redefined"),
        ({"exceptions": [EXCEPTION | {"rule": "mm"}]}, "did you mean 'm'?"),
        ({"exceptions": [{"rule": "m"}]}, "needs owner and reason and expires"),
    ],
)
def test_a_repository_cannot_weaken_a_rule(scene, own, message):
    run = judge(scene, {"tags": ["client"]}, own)
    assert run.code == 2
    assert message in run.err


def test_a_repository_can_waive_a_waivable_rule(scene):
    org = {"tags": ["client"], "rules": [RULE | {"waivable": True}]}
    run = judge(scene, org, {"exceptions": [EXCEPTION]})
    assert run.result("m", "claude-code")["status"] == "waived"


def test_a_repository_cannot_untag_itself(scene):
    assert judge(scene, {"tags": ["client"]}, {"tags": [], "tools": []}).code == 1


def test_a_repository_cannot_tag_itself_out_of_a_rule(scene):
    org = {"rules": [RULE | {"when": {"not-tags": ["public"]}}]}
    run = judge(scene, org, {"tags": ["public"]})
    assert run.code == 1
    assert "tag public does not lift it" in run.data["warnings"][0]
    assert judge(scene, org | {"tags": ["public"]}).code == 0


@pytest.mark.parametrize("expires", ["2026-02-30", "1 July 2026", "07/01/2026", "never"])
def test_a_bad_date_is_an_error(scene, expires):
    run = judge(scene, {"exceptions": [EXCEPTION | {"expires": expires}]})
    assert run.code == 2
    assert "date" in run.err


def test_a_second_remote_adds_rules_but_lifts_none(scene):
    scene.git("remote", "add", "origin", "https://example.com/acme/client")
    scene.git("remote", "add", "a-template", "https://example.com/acme/template")
    template = "example.com/acme/template"
    org = {
        "repos": [{"remote": template, "tags": ["client", "public"]}],
        "rules": [RULE, RULE | {"id": "n", "when": {"not-tags": ["public"]}}],
        "exceptions": [EXCEPTION | {"repo": template}],
    }
    assert [each["status"] for each in judge(scene, org).data["results"]] == ["fail", "fail"]
    scene.git("remote", "remove", "origin")
    assert [each["status"] for each in judge(scene, org).data["results"]] == ["waived"]


def test_a_missing_remote_is_announced(scene):
    run = judge(scene, {"repos": [{"remote": "example.com/*", "tags": ["client"]}]})
    assert "has no remote" in run.data["warnings"][0]


@pytest.mark.parametrize(
    ("extends", "code"),
    [(["org.yaml", "folder/b.yaml"], 2), (["folder"], 2), (["org.yaml", "tag.yaml"], 1)],
)
def test_no_second_file_weakens_an_adopted_rule(scene, extends, code):
    rule = RULE | {"when": {"not-tags": ["sandbox"]}}
    scene.write({"org.yaml": {"version": 1, "tools": ["codex"], "rules": [rule]}})
    scene.write({"tag.yaml": {"version": 1, "tags": ["sandbox"]}})
    scene.write({"folder/b.yaml": {"version": 1, "exceptions": [EXCEPTION]}})
    scene.path("folder/a.yaml").symlink_to(scene.path("org.yaml"))
    scene.write({".enforce.yaml": {"version": 1, "extends": extends}})
    assert scene.run().code == code
