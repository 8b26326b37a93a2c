"""Every tuned number of Sieve, with its reason. benchmarks/ablation.py measures the rules."""

# The sample holds this many cells, within these bounds on its rows.
SAMPLE_CELLS = 1 << 24
MIN_SAMPLE_ROWS = 16_384
MAX_SAMPLE_ROWS = 131_072

# Encodings.
SURE = 0.01  # the p-value, corrected for the search, at which a signal or a pair is believed
TINY_TABLE = 2_000  # cells; with fewer, nothing is ever that sure
MAX_CODED_COLUMNS = 32  # the most relevant columns of whole numbers, which may be labels

# Ranking.
POOL = 128  # the columns that each of the two models puts up for backward elimination
SURVIVING_SHARE = 0.75  # of the pool, from one boosting run to the next

# The held-out curve.
SIZE_RATIO = 1.5  # from one measured size to the next
TWO_FOLDS_FROM = 2_000  # rows; from here on trees learn enough from half, at a quarter of the cost
HEAD_START = 0.5  # of the linear prediction; the main effects that are left lead to interactions
TREE_WEIGHT = 1.5
TIME_BLOCKS = 20
LIKELY = 0.25
MAX_MODE_SHARE = 0.9

# Least squares.
MAX_TERMS = 1_024  # a Gram matrix costs the square of this
TERM_PENALTY = 10.0  # rows; on labels and gap flags, which may be rare, and on ranks

# Boosting. The trees are few and learn fast, since only the differences between columns matter.
N_TREES = 18
LEARNING_RATE = 0.35
MIN_LEAF_ROWS = 8.0
MIN_CHI_SQUARED = 8.0  # of a split; about what the best of a hundred splits of noise reaches
ROWS_PER_LEVEL = 2.8  # trees get one level deeper with each such factor in the number of rows

# Short tables of classes.
SHORT_ROWS = 2_000
MOST = 1.0
NEIGHBOUR_ROWS = 640  # the neighbours' cost is the square of this
SHORTLIST = 32  # the columns that the neighbours try in a step, at so many rows
SMOOTHING = 0.7  # naive Bayes's bandwidth in normal scores, before it narrows with the rows
SHRINKAGE = 30.0  # rows of no information that each class starts with in naive Bayes
SHARPNESS = 2.0  # of the neighbourhood under one column; it widens as columns are added
DOUBT = 0.02  # the share of the neighbours' vote that goes by the class frequencies alone
MAX_LIKENESS = 0.95  # both models would count a nearer copy twice
SHORT_LUCK = 1.0
MIN_SHARE = 0.001
SECOND = 0.85
