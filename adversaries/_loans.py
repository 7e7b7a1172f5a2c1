"""The applicants and the ten rules of `agrawal`. Money is in thousands."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from drifbench import Floats, kernel

from ._perturbed import (  # noqa: TID251
    PARTS,
    Belief,
    belief,
    chance_between,
    chance_of_sum_over,
    part,
    whole_number_beliefs,
)

FEATURES = ("salary", "commission", "age", "elevel", "car", "zipcode", "hvalue", "hyears", "loan")
SALARY, COMMISSION, AGE, ELEVEL, CAR, ZIPCODE, HVALUE, HYEARS, LOAN = range(len(FEATURES))
NOMINAL = {ELEVEL: 5, CAR: 20, ZIPCODE: 9}  # how many values each has

SALARIES = (20.0, 150.0)
COMMISSIONS = (10.0, 75.0)
AGES = (20.0, 80.0)
YEARS = (1.0, 30.0)
LOANS = (0.0, 500.0)
HVALUES = (0.0, 135.0)  # MOA clips to this, though most houses are worth more
NO_COMMISSION_FROM = 75.0

# Where each band starts, for ages under 40, from 40 to 59, and from 60 on.
AGE_GROUPS = (20, 40, 60)
SALARY_BANDS = (50.0, 75.0, 25.0)
EDUCATED_SALARY_BANDS = (25.0, 50.0, 50.0)
LOAN_BANDS = (200.0, 300.0, 100.0)
SALARIED_LOAN_BANDS = (100.0, 200.0, 300.0)
EDUCATION_BANDS = ((0, 1), (1, 3), (2, 4))


def applicants(rng: Generator, count: int, noise: float) -> tuple[Floats, Floats]:
    """Applicants as they are, and as they are seen."""
    # Half a word for each number halves the cost, and four billion values are enough.
    draws = rng.bit_generator.random_raw((count, 8)).view(np.uint32)
    true, seen = np.empty((count, len(FEATURES))), np.empty((count, len(FEATURES)))
    _fill(draws, noise, true, seen)
    return true, seen if noise else true


@kernel
def _uniform(draw: int, low: float, high: float) -> float:
    return low + draw * ((high - low) / 2**32)


@kernel
def _perturbed(value: float, draw: int, radius: float, limits: tuple[float, float]) -> float:
    return min(max(value + _uniform(draw, -radius, radius), limits[0]), limits[1])


@kernel
def _radius(noise: float, limits: tuple[float, float]) -> float:
    return noise * (limits[1] - limits[0])


@kernel
def _typical_hvalue(zipcode: float) -> float:
    return 100 * (9 - zipcode)


@kernel
def _fill(draws: NDArray[np.uint32], noise: float, true: Floats, seen: Floats) -> None:
    for t in range(len(true)):
        salary = _uniform(draws[t, 0], *SALARIES)
        has_commission = salary < NO_COMMISSION_FROM
        commission = _uniform(draws[t, 1], *COMMISSIONS)
        age = np.floor(_uniform(draws[t, 2], AGES[0], AGES[1] + 1))
        elevel = np.floor(_uniform(draws[t, 3], 0, 5))
        car = np.floor(_uniform(draws[t, 4], 0, 20))
        zipcode = np.floor(_uniform(draws[t, 5], 0, 9))
        hvalue = _typical_hvalue(zipcode) * _uniform(draws[t, 6], 0.5, 1.5)
        hyears = np.floor(_uniform(draws[t, 7], YEARS[0], YEARS[1] + 1))
        loan = _uniform(draws[t, 8], *LOANS)

        true[t, SALARY], true[t, COMMISSION], true[t, AGE] = salary, commission * has_commission, age
        true[t, ELEVEL], true[t, CAR], true[t, ZIPCODE] = elevel, car, zipcode
        true[t, HVALUE], true[t, HYEARS], true[t, LOAN] = hvalue, hyears, loan

        seen[t, SALARY] = _perturbed(salary, draws[t, 9], _radius(noise, SALARIES), SALARIES)
        commission = _perturbed(commission, draws[t, 10], _radius(noise, COMMISSIONS), COMMISSIONS)
        seen[t, COMMISSION] = commission * has_commission
        seen[t, AGE] = np.rint(_perturbed(age, draws[t, 11], _radius(noise, AGES), AGES))
        seen[t, ELEVEL], seen[t, CAR], seen[t, ZIPCODE] = elevel, car, zipcode
        seen[t, HVALUE] = _perturbed(hvalue, draws[t, 12], noise * _typical_hvalue(zipcode), HVALUES)
        seen[t, HYEARS] = np.rint(_perturbed(hyears, draws[t, 13], _radius(noise, YEARS), YEARS))
        seen[t, LOAN] = _perturbed(loan, draws[t, 14], _radius(noise, LOANS), LOANS)


class Reader:
    """Applies the rules to applicants who were perturbed by `noise`. Without noise, chances are 0 or 1."""

    def __init__(self, noise: float) -> None:
        self.noise = float(noise)
        ages = whole_number_beliefs(61, noise * (AGES[1] - AGES[0]))
        self.age_groups = np.add.reduceat(ages, np.subtract(AGE_GROUPS, AGE_GROUPS[0]), axis=1)
        self.years = whole_number_beliefs(30, noise * (YEARS[1] - YEARS[0]))

    def class_one(self, concept: int, xs: Floats) -> Floats:
        """The chance that the concept put each applicant in class 1."""
        chances = np.empty(len(xs))
        if concept <= 6:
            _by_age(concept, xs, self.noise, self.age_groups, chances)
        else:
            _by_income(concept, xs, self.noise, self.years, chances)
        return chances


@kernel
def _salary(x: Floats, noise: float) -> Belief:
    least = SALARIES[0] if x[COMMISSION] else NO_COMMISSION_FROM
    most = NO_COMMISSION_FROM if x[COMMISSION] else SALARIES[1]
    return belief(x[SALARY], _radius(noise, SALARIES), least, most, *SALARIES)


@kernel
def _commission(x: Floats, noise: float) -> Belief:
    radius = _radius(noise, COMMISSIONS) if x[COMMISSION] else 0.0
    return belief(x[COMMISSION], radius, *COMMISSIONS, *COMMISSIONS)


@kernel
def _loan(x: Floats, noise: float) -> Belief:
    return belief(x[LOAN], _radius(noise, LOANS), *LOANS, *LOANS)


@kernel
def _hvalue(x: Floats, noise: float) -> Belief:
    typical = _typical_hvalue(x[ZIPCODE])
    return belief(x[HVALUE], noise * typical, typical / 2, 1.5 * typical, *HVALUES)


@kernel
def _by_age(concept: int, xs: Floats, noise: float, age_groups: Floats, chances: Floats) -> None:
    """Concepts 1 to 6, which have a rule for each age group."""
    for t in range(len(xs)):
        x, class_zero = xs[t], 0.0
        salary, age = _salary(x, noise), int(x[AGE] - AGES[0])
        for group in range(len(AGE_GROUPS)):
            class_zero += age_groups[age, group] * _class_zero_in_group(concept, group, x, salary, noise)
        chances[t] = 1 - class_zero


@kernel
def _class_zero_in_group(concept: int, group: int, x: Floats, salary: Belief, noise: float) -> float:
    if concept == 1:
        return 0.0 if group == 1 else 1.0
    educated = (EDUCATION_BANDS[group][0] <= x[ELEVEL]) & (x[ELEVEL] <= EDUCATION_BANDS[group][1])
    if concept == 3:
        return 1.0 if educated else 0.0
    band = EDUCATED_SALARY_BANDS[group] if (concept == 4) & educated else SALARY_BANDS[group]
    if concept == 6:
        commission = _commission(x, noise)
        return chance_of_sum_over(salary, commission, band) - chance_of_sum_over(
            salary, commission, band + 50
        )
    salaried = chance_between(salary, band, band + 50)
    if concept != 5:
        return salaried
    loan = _loan(x, noise)
    if_salaried = chance_between(loan, SALARIED_LOAN_BANDS[group], SALARIED_LOAN_BANDS[group] + 200)
    otherwise = chance_between(loan, LOAN_BANDS[group], LOAN_BANDS[group] + 200)
    return salaried * if_salaried + (1 - salaried) * otherwise


@kernel
def _by_income(concept: int, xs: Floats, noise: float, years: Floats, chances: Floats) -> None:
    """Concepts 7 to 10: class 0 if ⅔ of salary and commission covers some needs."""
    for t in range(len(xs)):
        x = xs[t]
        salary, commission = _salary(x, noise), _commission(x, noise)
        needs = (20 if concept <= 8 else 10) + (0 if concept == 7 else 5 * x[ELEVEL])
        if concept < 10:
            loan_rate = 0.0 if concept == 8 else 1 / 5
            chances[t] = 1 - _covers(salary, commission, needs, _loan(x, noise), loan_rate)
            continue
        chances[t] = 0
        if salary.low + commission.low > 1.5 * needs:  # as for most applicants, whatever their house
            continue
        for index, chance in enumerate(years[int(x[HYEARS] - YEARS[0])]):
            if chance:
                equity_rate = max(YEARS[0] + index - 20, 0) / 50
                chances[t] += chance * (
                    1 - _covers(salary, commission, needs, _hvalue(x, noise), -equity_rate)
                )


@kernel
def _covers(salary: Belief, commission: Belief, needs: float, amount: Belief, rate: float) -> float:
    """The chance that ⅔ (salary + commission) > needs + rate × amount."""
    at_low = chance_of_sum_over(salary, commission, 1.5 * (needs + rate * amount.low))
    if at_low == chance_of_sum_over(salary, commission, 1.5 * (needs + rate * amount.high)):
        return at_low
    chance = 0.0
    for index in range(PARTS):
        middle, weight = part(amount, index)
        chance += weight * chance_of_sum_over(salary, commission, 1.5 * (needs + rate * middle))
    return chance
