"""The tie rule: among scores within a tolerance, the first."""

TIE = 1e-10


def best(candidates, score):
    scores = [score(candidate) for candidate in candidates]
    top = max(scores)
    return next(c for c, own in zip(candidates, scores, strict=True) if own >= top - TIE)


def falling(candidates, score):
    scores = {candidate: score(candidate) for candidate in candidates}
    left, order = list(candidates), []
    while left:
        order.append(best(left, scores.get))
        left.remove(order[-1])
    return order
