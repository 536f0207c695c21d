import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from explorer.surrogates.bfgs import minimise
from explorer.surrogates.gp import GaussianProcesses, Pooled, negative_log_likelihood
from explorer.surrogates.pod import pod
from explorer.surrogates.regions import fit_regions, shares

seeds = st.integers(0, 10_000)


def peer_kernel(hyper):
    def warp(points):
        return np.log(1 + (np.exp(hyper[2:4]) - 1) * points) / hyper[2:4]

    shape = Matern(np.exp(hyper[:2]), nu=2.5)
    return warp, shape + ConstantKernel(1) + WhiteKernel(np.exp(hyper[4]))


def problem(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.random((12, 2)), rng.normal(size=12)
    x[9:] = x[[0, 0, 1]]  # repeated designs
    hyper = np.r_[rng.uniform(-1, 1, 2), rng.uniform(0.1, 2, 2) * [1, -1], rng.uniform(-6, -2)]
    tensors = torch.tensor(x), torch.tensor(y)[None, :, None], torch.tensor(hyper)[None]
    return tensors, *peer_kernel(hyper)


@given(seeds)
def test_predictions_agree_with_scikit_learn(seed):
    (x, y, hyper), warp, kernel = problem(seed)
    new = np.random.default_rng(seed + 1).random((5, 2))
    peer = GaussianProcessRegressor(kernel, optimizer=None).fit(warp(x.numpy()), y.numpy().ravel())
    mean, variance = GaussianProcesses(x, y, hyper).predict(torch.tensor(new))
    expected, std = peer.predict(warp(new), return_std=True)
    np.testing.assert_allclose(mean.ravel(), expected, atol=1e-6)
    np.testing.assert_allclose(variance.ravel(), std**2, rtol=1e-5)


@given(seeds)
def test_the_likelihood_is_the_normal_density_at_the_best_amplitude(seed):
    (x, y, hyper), warp, kernel = problem(seed)
    amplitude = GaussianProcesses(x, y, hyper).amplitude.item()
    density = multivariate_normal(cov=amplitude * kernel(warp(x.numpy()))).logpdf(y.numpy().ravel())
    constant = 6 * (1 + np.log(2 * np.pi / 12))
    constant += np.log(3 * 2) / 2  # of pooling three runs, and two
    assert negative_log_likelihood(Pooled.of(x, y), hyper)[0].item() == pytest.approx(
        -density - constant, abs=1e-5
    )


@given(seeds)
def test_the_gradient_agrees_with_finite_differences(seed):
    (x, y, hyper), _, _ = problem(seed)
    y = torch.cat([y, 2 * y.flip(1), 0 * y], dim=2)
    ahead, behind = (
        negative_log_likelihood(Pooled.of(x, y.expand(5, -1, -1)), hyper + step * torch.eye(5))[0]
        for step in (1e-4, -1e-4)
    )
    slope = negative_log_likelihood(Pooled.of(x, y), hyper)[1][0]
    np.testing.assert_allclose(slope, (ahead - behind) / 2e-4, rtol=1e-4, atol=1e-5)


def test_noise_is_found_and_not_interpolated():
    rng = np.random.default_rng(0)
    x, new = (torch.tensor(rng.random((n, 1))) for n in (80, 200))
    y = torch.sin(6 * x) + 0.1 * torch.tensor(rng.normal(size=(80, 1)))
    processes = GaussianProcesses.fit(x, y[None])
    mean, variance = processes.predict(new)
    assert (mean[0] - torch.sin(6 * new)).abs().mean() < 0.04
    assert (variance * processes.amplitude).sqrt().mean() == pytest.approx(0.1, rel=0.25)


def test_many_designs_all_shape_the_prediction_though_a_sample_sets_the_kernel():
    rng = np.random.default_rng(0)
    x, new = torch.tensor(rng.random((800, 2))), rng.random((5, 2))
    y = torch.sin(x @ torch.tensor([[5.0, 1.0], [2.0, 7.0]]).double()).T[..., None]
    y += 0.05 * torch.tensor(rng.normal(size=y.shape))
    processes = GaussianProcesses.fit(x, y)
    assert (processes.noise[:, 0] * processes.amplitude).sqrt() == pytest.approx(0.05, rel=0.15)
    for row, mean, variance in zip(
        (1, 0), *processes.predict(torch.tensor(new), [1, 0]), strict=True
    ):
        warp, kernel = peer_kernel(processes.hyper[row].numpy())
        peer = GaussianProcessRegressor(kernel, optimizer=None).fit(warp(x.numpy()), y[row].ravel())
        expected, std = peer.predict(warp(new), return_std=True)
        np.testing.assert_allclose(mean.ravel(), expected, atol=1e-5)
        np.testing.assert_allclose(variance, std**2, rtol=1e-4)


def test_each_part_of_a_field_finds_the_input_that_it_depends_on():
    x = torch.tensor(np.random.default_rng(0).random((30, 2)))
    phases = torch.linspace(0, 3, 40)
    field = torch.cat([torch.sin(7 * x[:, :1] + phases), torch.sin(7 * x[:, 1:] + phases)], 1)
    basis, areas = pod(field, torch.ones(80), 10), torch.ones(80).double()
    modes = basis.modes.float()
    (hyper,) = fit_regions(x, basis.coefficients[None], [modes], [areas])
    processes = GaussianProcesses(x, basis.coefficients.expand(len(hyper), -1, -1), hyper)
    share, _ = shares(processes, slice(None), modes)
    log_lengths = share.T.double() @ hyper[:, :2]
    assert (log_lengths[:40, 1] > log_lengths[:40, 0] + 1).all()
    assert (log_lengths[40:, 0] > log_lengths[40:, 1] + 1).all()


def test_each_problem_of_a_batch_reaches_its_own_minimum():
    targets = torch.tensor([1.0, -0.5, 2.0]).double()

    def rosenbrock(points, which):
        points = points.detach().requires_grad_()
        value = (targets[which] - points[:, 0]) ** 2 + 5 * (points[:, 1] - points[:, 0] ** 2) ** 2
        return value.detach(), torch.autograd.grad(value.sum(), points)[0]

    found = minimise(rosenbrock, torch.zeros(3, 2).double(), 200, 1e-12)
    np.testing.assert_allclose(found, torch.stack([targets, targets**2], 1), atol=1e-3)


@given(seeds)
def test_pod_is_the_weighted_singular_value_decomposition(seed):
    rng = np.random.default_rng(seed)
    snapshots, weights = rng.normal(size=(8, 30)), rng.uniform(0.1, 2, 30)
    u, s, vt = np.linalg.svd((snapshots - snapshots.mean(0)) * weights**0.5, full_matrices=False)
    expected = snapshots.mean(0) + (u[:, :3] * s[:3]) @ vt[:3] / weights**0.5
    basis = pod(torch.tensor(snapshots), torch.tensor(weights), 3)
    np.testing.assert_allclose(basis.mean + basis.coefficients @ basis.modes, expected, atol=1e-8)
    np.testing.assert_allclose(
        basis.truncation**2, ((snapshots - expected) ** 2).mean(0), atol=1e-8
    )
