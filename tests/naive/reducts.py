"""Rough-set dependency, significance and reducts."""

from collections import defaultdict

from naive.ties import TIE, best, falling


def _blocks(table, columns):
    blocks = defaultdict(list)
    for i in range(len(table.y)):
        blocks[tuple(table.values[j][i] for j in columns)].append(i)
    return blocks.values()


def _mixed(table, columns):
    return [rows for rows in _blocks(table, columns) if len({table.y[i] for i in rows}) > 1]


def dependency(table, columns):
    return 1 - sum(table.weights[i] for rows in _mixed(table, columns) for i in rows) / table.total


def significance(table, columns, j):
    return dependency(table, columns) - dependency(table, [c for c in columns if c != j])


def _separates(table, chosen, j):
    return any(len({table.values[j][i] for i in rows}) > 1 for rows in _mixed(table, chosen))


def reduct(table, columns, search="significance", tolerance=0.0, prune=False, order=None):
    goal = dependency(table, columns) - tolerance - TIE
    order, chosen = order or falling(columns, table.su), []
    if search == "significance":
        order = falling(order, lambda j: significance(table, columns, j))
    while dependency(table, chosen) < goal:
        useful = [j for j in order if _separates(table, chosen, j)]
        if search == "greedy":
            chosen.append(best(useful, lambda j: dependency(table, [*chosen, j])))
        else:
            chosen.append(useful[0])
    for j in chosen[::-1] if prune else []:
        if dependency(table, [c for c in chosen if c != j]) >= goal:
            chosen.remove(j)
    return chosen
