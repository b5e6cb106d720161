"""The objective, equation 4, for any prior and any guide."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import torch
from pyro import poutine
from pyro.distributions import Delta, Unit
from pyro.infer import TraceEnum_ELBO, config_enumerate
from pyro.infer.util import is_validation_enabled
from pyro.ops.contract import contract_tensor_tree, contract_to_tensor
from pyro.poutine import Trace
from pyro.poutine.util import prune_subsample_sites
from pyro.util import check_model_guide_match
from torch import Tensor
from torch.distributions import kl_divergence

from pyro_embedalign.errors import require
from pyro_embedalign.system import private_names

Program = Callable[..., Any]
PLATES = 2  # the sentences, and within them the words


class AnnealedELBO(TraceEnum_ELBO):
    """`TraceEnum_ELBO` with a weight on the KL term: the loss is -E_q[log p(x, y | z)] + `kl_weight` * KL(q || p).

    The KL of a site is in closed form if torch has one, and is otherwise estimated from the guide's sample. A
    discrete site that the guide lacks is summed out. `kl` is the unweighted KL of the latest batch.
    """

    def __init__(self, kl_weight: Tensor | float = 1.0, closed_form: bool = True) -> None:
        super().__init__(max_plate_nesting=PLATES, strict_enumeration_warning=False)
        self.kl_weight, self.closed_form = kl_weight, closed_form
        self.kl = torch.zeros(())

    def differentiable_loss(self, model: Program, guide: Program, *args: Any, **kwargs: Any) -> Tensor:
        elbo: Any = 0.0
        kl: Any = 0.0
        # There are several traces only if the guide enumerates a site sequentially.
        for model_trace, guide_trace in private_names.traces(self, config_enumerate(model), guide, args, kwargs):
            elbo = elbo + _expected_log_ratio(model_trace, guide_trace)
            kl = kl - _expected_log_ratio(_prior_part(model_trace), guide_trace)
        self.kl = kl.detach()
        return -elbo - (1 - self.kl_weight) * kl

    def loss(self, model: Program, guide: Program, *args: Any, **kwargs: Any) -> float:
        return self.differentiable_loss(model, guide, *args, **kwargs).item()

    def loss_and_grads(self, model: Program, guide: Program, *args: Any, **kwargs: Any) -> float:
        loss = self.differentiable_loss(model, guide, *args, **kwargs)
        loss.backward()
        return loss.item()

    def _get_trace(self, model: Program, guide: Program, args: tuple, kwargs: dict) -> tuple[Trace, Trace]:
        """Pyro's hook for running the guide, and the model on its samples."""
        guide_trace = poutine.trace(guide).get_trace(*args, **kwargs)
        model_trace = poutine.trace(poutine.replay(model, guide_trace)).get_trace(*args, **kwargs)
        if is_validation_enabled():
            check_model_guide_match(model_trace, guide_trace, PLATES)
        model_trace, guide_trace = prune_subsample_sites(model_trace), prune_subsample_sites(guide_trace)
        for name in model_trace.stochastic_nodes:
            is_covered = name in guide_trace or _is_enumerated(model_trace.nodes[name])
            require(is_covered, f"the model samples {name!r}, but the guide does not, and it cannot be enumerated")
        if self.closed_form:
            _use_closed_forms(model_trace, guide_trace)
        model_trace.compute_log_prob()
        guide_trace.compute_score_parts()
        guide_trace.pack_tensors()
        model_trace.pack_tensors(guide_trace.plate_to_symbol)
        return model_trace, guide_trace


def log_weights(model: Program, guide: Program, *args: Any) -> Tensor:
    """[sentences]: log p(x, y, z) - log q(z) for one draw of z, with the model's discrete sites summed out.

    Its expectation is each sentence's ELBO, and the expectation of its exponential is the likelihood.
    """
    sampling_guide = poutine.infer_config(guide, lambda site: {"enumerate": None})
    objective = AnnealedELBO(closed_form=False)
    ((model_trace, guide_trace),) = private_names.traces(objective, config_enumerate(model), sampling_guide, args, {})
    terms, enumerated_terms, enumerated_dims, _ = private_names.model_factors(model_trace, guide_trace)
    by_plates: OrderedDict[frozenset, list[Tensor]] = OrderedDict()
    for plates, some in (*terms.items(), *enumerated_terms.items()):
        by_plates.setdefault(plates, []).extend(some)
    sentences = frozenset(model_trace.plate_to_symbol["sentences"])
    log_p = contract_to_tensor(by_plates, enumerated_dims, sentences)
    return log_p - sum(site["log_prob"].sum(-1) for site in _sample_sites(guide_trace))


def _use_closed_forms(model_trace: Trace, guide_trace: Trace) -> None:
    """Where it can, turns a latent site into a factor of -KL(q || p) in the model, and takes it out of the guide."""
    in_guide = guide_trace.stochastic_nodes
    in_model = [name for name in model_trace.stochastic_nodes if name in in_guide]
    for k, name in enumerate(in_model):
        site: Any = model_trace.nodes[name]
        q: Any = guide_trace.nodes[name]["fn"]
        # p may depend on the model's earlier sites. If the guide drew those from this one, the form does not hold.
        is_in_order = set(in_model[:k]) <= set(in_guide[: in_guide.index(name)])
        has_enumerated_parent = max(len(q.batch_shape), len(site["fn"].batch_shape)) > PLATES
        if not (is_in_order and q.has_rsample) or has_enumerated_parent or isinstance(q, Delta):
            continue
        try:
            factor = Unit(-kl_divergence(q, site["fn"]))
        except NotImplementedError:
            continue
        site.update(fn=factor, value=factor.sample())
        guide_trace.remove_node(name)


def _prior_part(model_trace: Trace) -> Trace:
    """The sites of p(z): all that are not observed. Enumerated ones are left out unless z depends on one."""
    latents = [site for site in _sample_sites(model_trace) if not site["is_observed"]]
    sampled = [site for site in latents if not _is_enumerated(site)]
    depends_on_enumerated = any(site["log_prob"].dim() > PLATES for site in sampled)
    part = Trace()
    part.plate_to_symbol = model_trace.plate_to_symbol
    for site in latents if depends_on_enumerated else sampled:
        part.add_node(site["name"], **site)
    return part


def _expected_log_ratio(model_trace: Trace, guide_trace: Trace) -> Tensor:
    """E_q[log p - log q] over the sites of the traces, with the model's enumerated sites summed out."""
    guide_sites = _sample_sites(guide_trace)
    if not all(site["fn"].has_rsample for site in guide_sites):
        return private_names.dice_elbo(model_trace, guide_trace)
    # A reparameterised guide needs only sums. Pyro's general estimator is slower, and waits for a GPU.
    terms, enumerated_terms, enumerated_dims, scale = private_names.model_factors(model_trace, guide_trace)
    summed_out = contract_tensor_tree(enumerated_terms, enumerated_dims) if enumerated_terms else {}
    log_p = sum(term.sum() for some in terms.values() for term in some)
    log_p += scale * sum(term.sum() for some in summed_out.values() for term in some)
    return torch.as_tensor(log_p - sum(site["log_prob"].sum() for site in guide_sites))


def _sample_sites(trace: Trace) -> list[Any]:
    return [site for site in trace.nodes.values() if site["type"] == "sample"]


def _is_enumerated(site: Any) -> bool:
    return site["infer"].get("enumerate") is not None
