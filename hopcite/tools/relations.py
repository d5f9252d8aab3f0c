"""English words that state one relation, from either side: a question asks for the "owner", and
the passage says "acquired by". Matching them is a hint to the scorer, never a filter."""

from collections import defaultdict

from hopcite.core.text import terms

_FAMILIES = """
father mother parent son daughter child children grandfather grandmother grandchild grandson
spouse husband wife married marriage wed widow consort
sibling brother sister uncle aunt nephew niece
born birth birthplace birthday native hometown
died death dead killed buried
owner owns owned acquired acquisition bought buyer purchased subsidiary parent sold controls
founder founded established formed created creator started incorporated inception
maker made manufacturer manufactured built builder produced producer developed developer
supplier supplied vendor provider provided contractor
customer client buyer
author wrote written writer novel book composer composed
director directed filmmaker
performer performed singer sang recorded album song band
actor actress played starring stars portrayed
leader leads led head headed chief chair chairman president manager managed runs
employer employed employee works worked joined hired appointed member
educated education studied graduated attended alumnus university college school
headquarters headquartered based office
located location situated lies
lives lived resides resident home
capital seat
borders adjacent neighbouring neighboring next
successor succeeded predecessor preceded replaced followed
publisher published released label distributor distributed issued
won winner award awarded prize received
named namesake honour honor
nationality citizen citizenship country
cost price paid fee
revenue sales turnover
profit income earnings
ended terminated termination expired dissolved abolished closed
"""


def _related() -> dict[str, frozenset[str]]:
    related: dict[str, frozenset[str]] = defaultdict(frozenset)
    for family in map(terms, _FAMILIES.splitlines()):
        for term in family:
            related[term] |= frozenset(family)
    return dict(related)


RELATED = _related()
