"""How a customer says which variant they want, and which one that is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from duetbench._domains.phrases import listed
from duetbench._domains.retail.generation.phrases import option_name, option_words
from duetbench._domains.retail.rows import Item, Product, Variant

Extreme = Literal["cheapest", "most expensive"]


@dataclass(frozen=True)
class VariantWish:
    options: Mapping[str, str] = field(default_factory=dict)
    by_price: Extreme | None = None
    """If set, picks by price among the variants in stock. If not, other options are kept."""

    def variant(self, product: Product, item: Item | None = None) -> Variant | None:
        """The variant that the customer means, or None unless exactly one fits."""
        kept = item.options if item and not self.by_price else {}
        wanted = {**kept, **self.options}.items()
        fitting = [v for v in product.variants.values() if wanted <= v.options.items()]
        if self.by_price:
            prices = [variant.price for variant in fitting if variant.available]
            best = (min if self.by_price == "cheapest" else max)(prices, default=None)
            fitting = [v for v in fitting if v.available and v.price == best]
        return fitting[0] if len(fitting) == 1 else None

    def words(self, item: Item) -> str:
        """What follows "swap the item for"."""
        if self.by_price:
            asked = [
                f"with the same {option_name(key, value)}"
                if item.options[key] == value
                else option_words(key, value)
                for key, value in self.options.items()
            ]
            return " ".join([f"the {self.by_price} available version", *asked])
        if not self.options:
            return "an identical replacement"
        changes = [f'the {option_name(k, v)} to "{v}"' for k, v in self.options.items()]
        return f"another version, changing only {listed(changes)}"
