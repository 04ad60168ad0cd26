"""`--fix` and `--diff`: plan, ask, write, and judge again."""

import sys
from pathlib import Path

from agent_enforce.cli.invocation import Invocation
from agent_enforce.fix.draft import Draft
from agent_enforce.fix.planner import Consent, Plan, plan_fixes
from agent_enforce.fix.undo import write_drafts
from agent_enforce.judge.engine import Judge
from agent_enforce.judge.results import FileChange, Report, Result
from agent_enforce.report.terminal import Pen
from agent_enforce.report.text import diff_lines
from agent_enforce.settings.document import Role


def fix(invocation: Invocation, judge: Judge) -> Report:
    options, world = invocation.options, invocation.world
    plan = _agreed_plan(invocation, judge)
    failures: dict[Path, str] = {} if options.diff else write_drafts(plan.drafts, world)
    world.repository.forget()
    report = judge.report(world)
    done = [draft for path, draft in plan.drafts.items() if path not in failures]
    unwritten = [
        f"{plan.drafts[path].document.shown} was not written: {why}"
        for path, why in failures.items()
    ]
    results = [_with_refusal(result, plan) for result in report.results]
    explained = {advice for result in results for advice in result.advice}
    refused = [
        f"not fixed: {why}" for why in dict.fromkeys(plan.refusals.values()) if why not in explained
    ]
    return report._replace(
        results=results,
        warnings=report.warnings + unwritten + refused,
        changes=tuple(_change(draft, written=not options.diff) for draft in done),
    )


def _agreed_plan(invocation: Invocation, judge: Judge) -> Plan:
    options, world = invocation.options, invocation.world
    consent = Consent(options.user, options.unsafe_fixes)
    on_terminal = bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()
    if on_terminal and not (consent.user or options.diff or world.under_hook):
        plan = plan_fixes(judge, world, consent._replace(user=True))
        reaching = [
            draft
            for draft in plan.drafts.values()
            if draft.document.role is Role.USER or world.repository.root == world.home
        ]
        if not reaching or _user_agrees(reaching, Pen(invocation.colour)):
            return plan
    return plan_fixes(judge, world, consent)


def _user_agrees(drafts: list[Draft], pen: Pen) -> bool:
    lines = [line for draft in drafts for line in diff_lines(_change(draft, written=False), pen)]
    question = "This reaches every repository that you work in. Make the change? [y/N] "
    print(*lines, "", question, sep="\n", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _change(draft: Draft, *, written: bool) -> FileChange:
    return FileChange(draft.document.shown, draft.diff(), draft.document.text is None, written)


def _with_refusal(result: Result, plan: Plan) -> Result:
    """Do not offer again a fix that was just refused."""
    reason = plan.refusals.get((result.rule.id, result.tool.id))
    if reason is None:
        return result
    findings = [
        each._replace(fix=None, advice=reason) if each.fix else each for each in result.findings
    ]
    return result._replace(findings=findings)
