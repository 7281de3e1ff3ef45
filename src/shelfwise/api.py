"""Every public name, each reached as `shelfwise.NAME`."""

from shelfwise.choice.fit import ChoiceFit, fit_choices
from shelfwise.choice.simulate import simulate_choices
from shelfwise.choice.specification import ChoiceSpecification, PriceTaste, Taste
from shelfwise.errors import InputError
from shelfwise.posterior.answer import Answer
from shelfwise.posterior.comparison import compare, compare_scales
from shelfwise.posterior.intervals import Interval
from shelfwise.posterior.simulation import Simulation
from shelfwise.price.fit import PriceFit, fit_prices
from shelfwise.price.simulate import simulate_prices
from shelfwise.promotion.evaluate import Evaluation, compare_promotions, evaluate
from shelfwise.promotion.from_data import fit_and_evaluate
from shelfwise.promotion.options import Promotion
from shelfwise.ratings.fit import RatingsFit, fit_ratings
from shelfwise.ratings.simulate import simulate_ratings
from shelfwise.regression.specification import (
    Bend,
    Category,
    Curve,
    GroupEffect,
    HalfNormal,
    Intercept,
    ItemEffect,
    Normal,
    NormalErrors,
    OrderedLogit,
    OrderedProbit,
    Slope,
    Specification,
    StudentErrors,
    Walk,
)
from shelfwise.report.page import write_report
from shelfwise.study.categories import Categories, run_by
from shelfwise.study.run import run_study
from shelfwise.study.saved import load

__all__ = [
    "Answer",
    "Bend",
    "Categories",
    "Category",
    "ChoiceFit",
    "ChoiceSpecification",
    "Curve",
    "Evaluation",
    "GroupEffect",
    "HalfNormal",
    "InputError",
    "Intercept",
    "Interval",
    "ItemEffect",
    "Normal",
    "NormalErrors",
    "OrderedLogit",
    "OrderedProbit",
    "PriceFit",
    "PriceTaste",
    "Promotion",
    "RatingsFit",
    "Simulation",
    "Slope",
    "Specification",
    "StudentErrors",
    "Taste",
    "Walk",
    "compare",
    "compare_promotions",
    "compare_scales",
    "evaluate",
    "fit_and_evaluate",
    "fit_choices",
    "fit_prices",
    "fit_ratings",
    "load",
    "run_by",
    "run_study",
    "simulate_choices",
    "simulate_prices",
    "simulate_ratings",
    "write_report",
]
