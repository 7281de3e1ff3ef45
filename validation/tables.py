"""Each part of the validation as a Markdown table. Each returns whether it passed."""

import math

from validation import agreement, calibration, faults, leaning, leave_one_out
from validation.cases import CASES

_FAULT_REPLICATIONS = 100
_FAULT_THRESHOLD = 1e-5  # stricter than that of any run of the right samplers
_LEANING_FITS = 10


def _row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def _head(words: list[str], numbers: list[str]) -> None:
    print()
    _row(*words, *numbers)
    print("|" + "---|" * len(words) + "--:|" * len(numbers))


def _mark(passed: bool) -> str:
    return "" if passed else " **fails**"


def calibration_table(names: list[str], replications: int, seed: int) -> bool:
    _head(
        ["Case", "Model"],
        ["Quantities", "90% covers", "p, log likelihood", "Least p", "Refused", "Unconverged"],
    )
    results = {}
    for name in names:
        count = math.ceil(replications * CASES[name].share)
        found = results[name] = calibration.calibrate(CASES[name], count, seed)
        _row(
            f"`{name}`",
            CASES[name].description,
            len(found.ranks),
            f"{found.coverage:.1%}",
            f"{found.p_values[calibration.LOG_LIKELIHOOD]:.2g}",
            f"{found.worst[1]:.2g}",
            found.refused,
            found.unconverged,
        )
    threshold = calibration.threshold(list(results.values()))
    failures = [
        f"{name}: {quantity} fails, at p = {p:.1g}."
        for name, found in results.items()
        for quantity, p in found.p_values.items()
        if p < threshold
    ]
    print(
        f"\n{replications} replications a case took "
        f"{sum(found.cpu_seconds for found in results.values()) / 60:.1f} CPU minutes. With "
        f"{sum(len(found.ranks) for found in results.values())} quantities, a p under "
        f"{threshold:.1e} fails.",
        *failures or ["None does."],
    )
    return not failures


def faults_table(names: list[str], seed: int) -> bool:
    _head(["Fault", "Case", "Clearest in"], ["p"])
    caught = []
    for fault in map(faults.FAULTS.get, names):
        quantity, p = fault.calibrate(_FAULT_REPLICATIONS, seed).worst
        caught.append(p < _FAULT_THRESHOLD)
        _row(fault.description, f"`{fault.case}`", f"`{quantity}`", f"{p:.0e}{_mark(caught[-1])}")
    return all(caught)


def agreement_table(names: list[str], refresh: bool) -> bool:
    _head(
        ["Case"],
        ["Parameters", "Least ESS, ours", "PyMC's", "Means", "Sds", "R-hat", "ESS"],
    )
    passed = []
    for name in names:
        found = agreement.agree(name, refresh)
        passed.append(found.passed)
        _row(
            f"`{name}`{_mark(found.passed)}",
            found.parameters,
            f"{found.our_ess:,.0f}",
            f"{found.peer_ess:,.0f}",
            f"{found.mean_gap:.1f}",
            f"{found.sd_gap:.1%}",
            f"{found.rhat_gap:.4f}",
            f"{found.ess_gap:.1%}",
        )
    return all(passed)


def leave_one_out_table(names: list[str]) -> bool:
    _head(["Case"], ["Ours", "Refits", "PSIS", "Gap to refits", "PSIS reliable", "Gap to it there"])
    passed = []
    for name in names:
        found = leave_one_out.leave_out(name)
        passed.append(found.passed)
        _row(
            f"`{name}`{_mark(found.passed)}",
            *(f"{scores.sum():.1f}" for scores in (found.ours, found.refits, found.psis)),
            f"{found.refit_gap:.3f}",
            f"{found.reliable.sum()} of {len(found.reliable)}",
            f"{found.psis_gap:.3f}",
        )
    return all(passed)


def leaning_table() -> bool:
    _head(["Simulated data"], ["Fits with a verdict", "Warned"])
    passed = []
    for scenario in leaning.SCENARIOS:
        warned, verdicts = leaning.count_warned(scenario, _LEANING_FITS)
        passed.append(verdicts > 0 and scenario.least <= warned / verdicts <= scenario.most)
        _row(scenario.description + _mark(passed[-1]), verdicts, warned)
    return all(passed)
