"""Which contenders meet in each ratio."""

from collections.abc import Iterator

from experiments.benchmarks.comparisons import PRECISIONS, Line, fastest, has_torch, sides, versus
from experiments.benchmarks.contender import measure
from experiments.benchmarks.workloads import Workload


def fofe(workload: Workload) -> Iterator[Line]:
    ours = {f"ours {p}": measure("fofe.ours.fofe", workload, p) for p in PRECISIONS}
    training = sides(ours, "train")
    best = fastest(training)
    workload = workload._replace(stream=ours[best]["stream"])
    plain = {"plain Keras": measure("fofe.plain_keras.fofe", workload)}
    yield versus("fofe_train_vs_keras", "words/s", training, sides(plain, "train"))
    if has_torch():
        torch = {f"PyTorch {p}": measure("fofe.pytorch.fofe", workload, p) for p in PRECISIONS}
        yield versus("fofe_train_vs_torch", "words/s", training, sides(torch, "train"))
    products = {label.replace("ours", "matrix product"): run for label, run in ours.items()}
    peer, rates = best.replace("ours", "matrix product"), sides(products, "matmul")
    yield versus(
        "fofe_train_vs_matmul", "GFLOP/s", sides(ours, "useful"), {peer: rates[peer]}, rates
    )


def knn(workload: Workload) -> Iterator[Line]:
    run = measure("fofe.ours.knn", workload)
    ours, theirs = sides({"ours": run}, "ours"), sides({"scikit-learn": run}, "sklearn")
    line = versus("knn_vs_sklearn", "instances/s", ours, theirs)
    yield line | {"differing_answers": run["differing_answers"]}
