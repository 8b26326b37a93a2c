"""Ridge regression from a Gram matrix: forward selection, backward elimination, nested fits.

Z (T, n) holds T terms of n rows, which are made from f features. Y (n, outputs) is the target. Loss
is the sum of squared residuals over all outputs, plus each penalty times its squared coefficients.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from featsieve.sample import Features
from featsieve.sieve import settings


def count_terms(features: Features) -> np.ndarray:
    """(f,) How many terms `linear_terms` makes of each feature."""
    has_rank = features.n_levels - features.has_gaps > 2
    return np.where(features.nominal, features.n_levels - 1, 1 + has_rank + features.has_gaps)


def linear_terms(
    features: Features, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The terms of a linear model in the `chosen` features, in that order.

    A number gives its value, its rank and a flag for gaps; labels give an indicator for each
    but the commonest. Returns the float32 terms (T, n), each one's feature (T,), and the penalty
    (T,) that it needs beyond the common one, because it is rare or nearly repeats the value.
    """
    n_terms = count_terms(features)[chosen]
    terms = np.empty((n_terms.sum(), features.codes.shape[1]), np.float32)
    penalties = np.full(len(terms), settings.TERM_PENALTY)
    ranks = (features.ranks * np.sqrt(12)).astype(np.float32)  # by level, of variance about 1
    for j, first, count in zip(chosen, n_terms.cumsum() - n_terms, n_terms, strict=True):
        codes = features.codes[j]
        own = terms[first : first + count]
        if features.nominal[j]:  # level 0 is the commonest label
            np.equal(codes, np.arange(1, count + 1, dtype=np.uint8)[:, None], out=own)
            continue
        own[0] = features.values[j]
        penalties[first] = 0
        if count - features.has_gaps[j] > 1:
            ranks[features.starts[j] :].take(codes, out=own[1], mode="clip")
        if features.has_gaps[j]:
            own[-1] = codes == features.n_levels[j] - 1
    return terms, chosen.repeat(n_terms), penalties


def noise_to_signal(terms: np.ndarray, targets: np.ndarray) -> float:
    """The noise variance over the signal's, by the marginal likelihood of ridge regression.

    With that ratio v, the best penalty for T terms of variance 1 is v T. `terms` is (T, n) and
    `targets` is (n, outputs). Both must be centred, which leaves n - 1 degrees of freedom.

    With random coefficients, an output's covariance is noise x (I + Z'Z / (v T)). Along each
    eigenvector of Z'Z that is one variance, so the likelihood is quick to find for a grid of v.
    """
    n_terms, n_rows = terms.shape
    # Z Z' has the same nonzero eigenvalues, so the smaller matrix serves. `squares` is the targets'
    # sum of squares along each eigenvector of Z'Z.
    if n_terms <= n_rows:
        spectrum, axes = np.linalg.eigh(terms @ terms.T)
        squares = np.square(axes.T @ (terms @ targets)).sum(axis=1) / spectrum.clip(1e-6)
    else:
        spectrum, axes = np.linalg.eigh(terms.T @ terms)
        squares = np.square(axes.T @ targets).sum(axis=1)
    ratios = np.logspace(-6, 1, 22)  # a few rows cannot tell a weaker signal from none
    variances = 1 + spectrum.clip(0) / (ratios[:, None] * n_terms)  # along each axis, over noise
    total = np.square(targets).sum()
    unexplained = total - (squares * (1 - 1 / variances)).sum(axis=1)
    # -2 log-likelihood, up to a constant, with the noise variance at its best for each ratio.
    # With n for n - 1, the mean's exact fit would make a wide table seem free of noise.
    deviances = (n_rows - 1) * np.log(unexplained.clip(1e-9 * total))
    deviances += np.log(variances).sum(axis=1)
    # Among far more terms than rows the likelihood is flat. A uniform prior on R^2 = 1 / (1 + v)
    # then decides; this is its density for log v.
    deviances -= 2 * np.log(ratios / (1 + ratios) ** 2)
    return float(ratios[np.argmin(deviances)])


def forward_selection(
    gram: np.ndarray, moments: np.ndarray, penalties: np.ndarray, n_forced: int
) -> tuple[np.ndarray, np.ndarray]:
    """Take the first `n_forced` terms, and then at each step the term that saves most loss.

    `gram` is Z Z' (T, T), `moments` is Z Y (T, outputs), and there is a step for each of
    `penalties`. Each step is one of a pivoted Cholesky factorisation, which leaves every
    other term's exact gain. Returns the terms in order, and the loss that each saved.
    """
    n_steps = len(penalties)
    variances = np.diag(gram).astype(float)  # of what the picks so far leave of each term
    moments = moments.astype(float)
    factor = np.zeros((n_steps, len(gram)), np.float32)
    is_free = np.ones(len(gram), bool)
    order = np.empty(n_steps, int)
    saved = np.empty(n_steps)
    for step in range(n_steps):
        gains = np.einsum("tq,tq->t", moments, moments) / (variances.clip(0) + penalties[step])
        pick = step if step < n_forced else int(np.argmax(np.where(is_free, gains, -1)))
        order[step] = pick
        saved[step] = gains[pick]
        is_free[pick] = False
        # Regress the pick out of all terms.
        scale = np.sqrt(max(variances[pick], 0) + penalties[step])
        factor[step] = (gram[pick] - factor[:step, pick] @ factor[:step]) / scale
        variances -= np.square(factor[step])
        moments -= factor[step][:, None] * (moments[pick] / scale)
    return order, saved


def inverse_cholesky(gram: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """The inverse of L, where L L' = gram + diag(penalties) and L is lower triangular.

    A tiny amount is added to the diagonal, and raised until the matrix is positive definite.
    """
    if not len(gram):  # LAPACK would print an error
        return gram
    floor = 1e-6 * np.diag(gram).max(initial=1)  # above the rounding of float32 products
    while True:
        factor, failed = lapack.dpotrf(gram + np.diag(penalties + floor), lower=True)
        if not failed:
            return np.asarray(lapack.dtrtri(factor, lower=True, overwrite_c=True)[0])
        floor *= 10


@dataclass
class Ridge:
    """A fitted ridge regression of T terms, from which terms can be taken out."""

    gram: np.ndarray  # (T, T)
    inverse: np.ndarray  # (T, T) of the Gram matrix with the penalties on its diagonal
    coefficients: np.ndarray  # (T, outputs)
    # These two are set by `fit`, and `remove` leaves them as they are.
    degrees_of_freedom: np.ndarray  # (T,) each term's effective share of one, from 0 to 1
    loss_saved: float  # against a model of no terms

    @classmethod
    def fit(cls, gram: np.ndarray, moments: np.ndarray, penalties: np.ndarray) -> "Ridge":
        """From Z Z' (T, T), Z Y (T, outputs) and a penalty for each term."""
        root = inverse_cholesky(gram, penalties)
        inverse = root.T @ root
        coefficients = inverse @ moments
        return cls(
            gram=gram,
            inverse=inverse,
            coefficients=coefficients,
            degrees_of_freedom=1 - penalties * np.diag(inverse),
            loss_saved=float(np.vdot(coefficients, moments)),
        )

    def loss_without(self, terms: np.ndarray) -> float:
        """How much the loss would rise if these terms went and the others were refitted.

        As in Wald's test, it is b' V^-1 b, for their coefficients b and their block V of `inverse`.
        """
        if not len(terms):
            return 0.0
        coefficients = self.coefficients[terms]
        solved = lapack.dposv(self.inverse[terms[:, None], terms], coefficients)[1]
        return float(np.vdot(coefficients, solved))

    def correlations(self, membership: np.ndarray) -> np.ndarray:
        """(s, s) The correlations between the parts of the prediction that s sets of terms make.

        `membership` (s, T) marks the terms of each set.
        """
        sums = sparse.csr_array(membership, dtype=float)
        by_term = self.gram * (self.coefficients @ self.coefficients.T)  # between single terms
        products = sums @ (sums @ by_term).T
        norms = np.sqrt(np.diag(products).clip(1e-300))
        return np.asarray(products / norms / norms[:, None])

    def remove(self, terms: np.ndarray) -> None:
        """Refit without these terms. Their places in the arrays remain, and hold zeros."""
        # The inverse for the other terms is a Schur complement within the present inverse.
        block = self.inverse[terms]
        solved = np.linalg.solve(block[:, terms], block)
        self.coefficients -= solved.T @ self.coefficients[terms]
        self.inverse -= block.T @ solved


def nested_coefficients(
    gram: np.ndarray, moments: np.ndarray, penalties: np.ndarray, lengths: np.ndarray
) -> list[np.ndarray]:
    """For each of `lengths`, the coefficients (length, outputs) of the ridge on that many terms.

    The Cholesky factor of a leading block is the leading block of the factor, so one serves all.
    """
    root = inverse_cholesky(gram, penalties)
    rotated = root @ moments
    return [root[:length, :length].T @ rotated[:length] for length in lengths]
