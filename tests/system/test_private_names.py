"""What we rely on in each private name of Pyro and torch, and that no other file uses one."""

import ast
import re
from pathlib import Path

import pyro
import pyro.distributions as dist
import pytest
import torch
from pyro import poutine
from pyro.infer import TraceEnum_ELBO, infer_discrete
from pyro.ops.contract import contract_tensor_tree
from torch.testing import assert_close

from pyro_embedalign.system import private_names

PACKAGE = Path(private_names.__file__).parents[1]
P_A, MEANS = torch.tensor([0.2, 0.3, 0.5]), torch.tensor([-1.0, 0.0, 2.0])
Y = torch.tensor(0.7)


def mixture(y):
    pyro.sample("z", dist.Normal(0.0, 1.0))
    with poutine.scale(scale=3.0):
        a = pyro.sample("a", dist.Categorical(P_A), infer={"enumerate": "parallel"})
        pyro.sample("y", dist.Normal(MEANS[a], 1.0), obs=y)


def guide(y):
    pyro.sample("z", dist.Normal(y, 2.0))


def traces():
    return next(private_names.traces(TraceEnum_ELBO(max_plate_nesting=0), mixture, guide, (Y,), {}))


def test_traces_replay_the_guide_and_enumerate_the_model():
    model_trace, guide_trace = traces()
    z = guide_trace.nodes["z"]["value"]
    assert model_trace.nodes["z"]["value"] is z and "a" not in guide_trace
    assert model_trace.nodes["a"]["value"].tolist() == [0, 1, 2]
    assert_close(guide_trace.nodes["z"]["log_prob"], dist.Normal(Y, 2.0).log_prob(z))


def test_model_factors_set_the_enumerated_terms_apart_and_leave_them_unscaled():
    model_trace, guide_trace = traces()
    costs, factors, summed, scale = private_names.model_factors(model_trace, guide_trace)
    ((log_p_z,),) = costs.values()
    assert_close(log_p_z, dist.Normal(0.0, 1.0).log_prob(guide_trace.nodes["z"]["value"]))
    ((log_p_y,),) = contract_tensor_tree(factors, summed).values()
    assert_close(log_p_y, (P_A.log() + dist.Normal(MEANS, 1.0).log_prob(Y)).logsumexp(0))
    assert scale == 3


def test_the_dice_estimate_is_the_elbo():
    pyro.set_rng_seed(0)
    found = private_names.dice_elbo(*traces())
    pyro.set_rng_seed(0)
    assert_close(found.item(), -TraceEnum_ELBO(max_plate_nesting=0).loss(mixture, guide, Y))


def test_a_model_can_tell_infer_discrete_from_an_elbo_and_from_a_plain_call():
    seen = []

    def model(y):
        seen.append((private_names.is_enumerating(), private_names.is_in_infer_discrete()))
        mixture(y)

    model(Y)
    TraceEnum_ELBO(max_plate_nesting=0).loss(model, guide, Y)
    infer_discrete(model, first_available_dim=-1)(Y)
    assert seen == [(False, False), (True, False), (True, True), (False, True)]


def test_a_renamed_markov_chain_still_reuses_its_dimensions():
    class Prefix(poutine.messenger.Messenger):
        def _pyro_sample(self, msg):
            msg["name"] = f"fr/{msg['name']}"
            private_names.prefix_markov_scope(msg, "fr/")

    chain = []
    with poutine.enum(first_available_dim=-1), Prefix():
        for j in pyro.markov(range(3)):
            chain.append(pyro.sample(f"a_{j}", dist.Categorical(P_A), infer={"enumerate": "parallel"}))
    assert [a.dim() for a in chain] == [1, 2, 1]


def test_rows_and_values_are_neither_sorted_nor_summed():
    table, weights = torch.nn.Embedding(5, 2, sparse=True), torch.arange(6.0).view(3, 2)
    (table(torch.tensor([3, 1, 3])) * weights).sum().backward()
    rows, values = private_names.rows_and_values(table.weight.grad)
    assert rows.tolist() == [3, 1, 3] and torch.equal(values, weights)


def test_the_version_rises_with_each_change_and_not_with_a_read():
    layer = torch.nn.Linear(2, 2)
    first = private_names.version(layer.weight)
    layer(torch.ones(2)).sum().backward()
    assert private_names.version(layer.weight) == first
    torch.optim.SGD(layer.parameters(), 0.1).step()
    stepped = private_names.version(layer.weight)
    layer.load_state_dict(torch.nn.Linear(2, 2).state_dict())
    assert first < stepped < private_names.version(layer.weight)


def test_a_tensor_of_inference_mode_has_a_version_too():
    with torch.inference_mode():
        assert private_names.version(torch.ones(1)) == 0


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")
@pytest.mark.parametrize("has_bias", [True, False])
def test_onednn_gives_the_product_of_a_linear_layer(has_bias):
    layer, inputs = torch.nn.Linear(5, 3, has_bias), torch.randn(2, 5, 4).mT
    with torch.no_grad():
        assert_close(private_names.onednn_linear(inputs, layer.weight, layer.bias), layer(inputs))


def test_bfloat16_is_what_the_processor_reports():
    found, report = private_names.processor_has_bfloat16(), Path("/proc/cpuinfo")
    assert isinstance(found, bool)
    if report.exists():
        assert found == ("avx512_bf16" in report.read_text().split())


# Not private, in spite of the underscore: Messenger's hooks, namedtuple's methods, config keys, and `os._exit`.
PUBLIC = re.compile(r"_pyro_(post_)?(sample|param)|_(replace|asdict|fields|make|target_|partial_|option_|exit)")


def is_private(name):
    return bool(re.fullmatch(r"_[A-Za-z]\w*", name)) and not PUBLIC.fullmatch(name)


def our_names(trees):
    """Those that the package defines or assigns to. It may use them where it likes."""
    for node in (node for tree in trees for node in ast.walk(tree)):
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Name(id=name, ctx=ast.Store()):
                yield name
            case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store()):
                yield name


def names_in(tree):
    """Attributes, imports, and strings, which may be keys of Pyro's messages or arguments of `getattr`."""
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=name) | ast.alias(name=name) | ast.ImportFrom(module=str(name)):
                yield from name.split(".")
            case ast.Subscript(slice=ast.Constant(value=str(name))) | ast.Compare(left=ast.Constant(value=str(name))):
                yield name
            case ast.Call(func=ast.Name(id="getattr" | "hasattr" | "setattr") | ast.Attribute(attr="get" | "pop")):
                yield from (argument.value for argument in node.args if isinstance(getattr(argument, "value", 0), str))


def test_only_one_file_uses_private_names_of_other_packages():
    trees = {path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}
    ours = set(our_names(trees.values())) | {"_Element", "_ElementTree"}  # lxml documents these as its classes
    found = {name: set(filter(is_private, names_in(tree))) - ours for name, tree in trees.items()}
    assert found.pop("system/private_names.py") >= {"_get_traces", "_markov_scope", "_version"}  # so the scan sees them
    assert {name: names for name, names in found.items() if names} == {}
