"""What a check does once stanli has miscomputed its program, or refused it late."""

from qoicheck_core.base.errors import EngineFault, EngineUnavailable
from qoicheck_core.records.outline import Outline


def after_fault(outline: Outline, fault: EngineFault, *, has_cmdstan: bool) -> Outline:
    """The outline of the check's next try. Raises `EngineUnavailable` if there is none."""
    found = f"stanli could not be trusted with this program: {fault}."
    if outline.sampler.engine == "stanli":
        raise EngineUnavailable(
            f"{found} Use `engine: auto` or `cmdstan`, after: qoicheck install-cmdstan"
        )
    if has_cmdstan:
        changes = {"engine": "cmdstan", "fallback": "cmdstan"}
        note = f"{found} So the check started again on CmdStan."
    elif fault.may_be_rewrites and not outline.fallback:
        changes = {"fallback": "no_rewrites"}
        note = f"{found} So the check started again without its rewrites, and that was confirmed."
    else:
        raise EngineUnavailable(
            f"{found} It needs CmdStan where it runs. Install that with: qoicheck install-cmdstan"
        )
    earlier = outline.warnings[:-1] if outline.fallback else outline.warnings
    return outline.changed(**changes, warnings=(*earlier, note))
