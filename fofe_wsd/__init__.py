"""The FOFE pseudo language model and its sense classifiers (Zhu, Xu and Jiang)."""

from wsd_tag import disambiguate, kinds, lesk, load

__all__ = ["disambiguate", "lesk", "load"]

kinds.register("fofe", "fofe_wsd.paper.kind:FofeKind")
kinds.register("fast", "fofe_wsd.fast.kind:FastKind")
kinds.register("frontend", "fofe_wsd.frontend.kind:FrontEndKind")
