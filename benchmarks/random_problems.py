"""Count how many of 2,000 awkward random problems end certified."""

import warnings

import numpy as np

from mne_sdejs import solve_l21


def random_problem(seed):
    rng = np.random.default_rng(seed)
    n, d = np.exp(rng.uniform(0, np.log([200, 400]))).astype(int) + np.array([1, 0])
    n_targets = rng.choice([1, 2, 3, 5, 12])
    X = rng.standard_normal((n, d))
    if rng.random() < 0.3:  # low rank, exactly or nearly
        rank = rng.integers(1, min(n, d) + 1)
        noise = rng.choice([0, 1e-8, 1e-3]) * X
        X = X[:, :rank] @ rng.standard_normal((rank, d)) + noise
    if rng.random() < 0.2:
        X = X.round()
    if rng.random() < 0.3:
        X = X[rng.integers(n, size=n)]
    if rng.random() < 0.3:
        X = X[:, rng.integers(d, size=d)]
    if rng.random() < 0.3:
        X[:, rng.random(d) < 0.3] = rng.choice([0, 1])
    if rng.random() < 0.2:
        X = X + 100 * rng.standard_normal(d)
    if rng.random() < 0.3:
        X = X * 10 ** rng.uniform(-4, 4, d)
    if rng.random() < 0.2:
        X[rng.random(n) < 0.05] *= 1000
    if n_targets > 1 and rng.random() < 0.6:
        Y = np.eye(n_targets)[rng.integers(n_targets, size=n)]
    else:
        Y = rng.standard_cauchy((n, n_targets)) * 10 ** rng.uniform(-6, 6)
    weights = 10 ** rng.uniform(-2, 2, n) if rng.random() < 0.3 else np.ones(n)
    X = X * 10 ** rng.uniform(-6, 6)
    # No feature can pull harder than this, so theta ends well past theta_max.
    ceiling = (weights @ np.abs(X)).max() or 1.0
    theta = ceiling * 10 ** rng.uniform(-8, 1)
    options = {"sample_weight": weights, "fit_intercept": rng.random() < 0.8}
    return X, Y, theta, options


def main(count=2000, tol=1e-4):
    warnings.simplefilter("ignore")
    failures, iterations = [], []
    for seed in range(count):
        X, Y, theta, options = random_problem(seed)
        solution = solve_l21(X, Y, theta, tol=tol, **options)
        iterations.append(solution.n_iter)
        if not solution.gap <= tol:
            failures.append((seed, solution.n_iter, f"{solution.gap:.0e}"))
    print(
        f"{count - len(failures)} of {count} certified to {tol:g}; others: {failures}"
    )
    print(f"Iterations: median {np.median(iterations):g}, most {max(iterations)}")


if __name__ == "__main__":
    main()
    main(tol=1e-6)
