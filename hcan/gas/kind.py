"""The declaration of GAS (Luo, Liu, Xia, Chang and Sui, ACL 2018). It has HCAN's frame."""

import dataclasses

from hcan.paper.kind import HcanKind
from hcan.paper.settings import HcanSettings
from wsd_tag.settings import setting


@dataclasses.dataclass(frozen=True)
class GasSettings(HcanSettings):
    """It has no co-attention and no word level, so the flags for those do nothing."""

    model: str = setting("gas", "Selects these flags.", choices=("gas",))
    ablation: str = setting("none", "GAS has none.", choices=("none",))
    update: str = setting(
        "linear",
        "How a pass changes the memory.",
        choices=("linear", "concatenation"),
        fixed=True,
    )
    passes: int = setting(3, "Over the glosses.", at_least=1, at_most=10, fixed=True)
    relatives: int = setting(
        0,
        "For GAS_ext: the hypernyms of a sense, and its hyponyms, whose glosses are read too.",
        at_least=0,
        at_most=10,
        fixed=True,
    )

    @property
    def levels(self) -> tuple[str, ...]:
        return ("sentence",)

    @property
    def attended_levels(self) -> tuple[str, ...]:
        return ()

    @property
    def relatives_each_way(self) -> int:
        return self.relatives


class GasKind(HcanKind):
    settings = (GasSettings,)
    model = "hcan.gas.model:Gas"
