"""The model-written lexicon behind the bundled materials of the structural priming studies.

A verb is base/past/participle. `on_X` holds the verbs that take an X as their object.
"""

from collections.abc import Mapping, Sequence

import pandas as pd

from wuglab.materials.generator import Frame, Lexicon, disjoint_halves, matched_sets

THINGS = ("text", "food", "machine", "garment", "artwork")

LEXICON = {
    "person": """actor, architect, artist, athlete, baker, banker, barber, butcher, captain,
        carpenter, chemist, clerk, coach, cousin, dancer, dentist, detective, diplomat, driver,
        editor, engineer, farmer, gardener, guard, historian, inspector, journalist, judge,
        landlord, lawyer, librarian, manager, mayor, mechanic, merchant, musician, neighbor, nephew,
        nurse, officer, pilot, plumber, poet, professor, sailor, scientist, senator, singer,
        soldier, student, surgeon, tailor, teacher, tenant, tourist, trainer, uncle, waiter, widow,
        writer""",
    "person_adjective": """anxious, ambitious, careful, cheerful, clever, curious, elderly, famous,
        friendly, generous, grumpy, honest, modest, polite, proud, quiet, shy, stubborn, tall,
        tired, wealthy, weary, witty, young""",
    "on_person": """admire/admired, advise/advised, blame/blamed, call/called, criticize/criticized,
        defend/defended, follow/followed, greet/greeted, help/helped, hire/hired, ignore/ignored,
        insult/insulted, interview/interviewed, invite/invited, praise/praised, protect/protected,
        question/questioned, recognize/recognized, rescue/rescued, thank/thanked, trust/trusted,
        visit/visited, warn/warned, forgive/forgave/forgiven""",
    "text": """article, essay, letter, memo, novel, poem, proposal, report, script, speech, story,
        summary, manuscript, pamphlet""",
    "text_adjective": "brief, detailed, dull, formal, lengthy, odd, recent, vague",
    "on_text": """copy/copied, draft/drafted, edit/edited, print/printed, publish/published,
        revise/revised, translate/translated, write/wrote/written, submit/submitted,
        quote/quoted""",
    "food": """cake, casserole, curry, dessert, omelet, pancake, pie, pizza, pudding, sandwich,
        soup, stew, sausage, steak""",
    "food_adjective": "bland, delicious, enormous, fresh, greasy, hot, salty, tasty",
    "on_food": """burn/burned, cook/cooked, make/made, order/ordered, prepare/prepared,
        reheat/reheated, serve/served, taste/tasted, spoil/spoiled, choose/chose/chosen""",
    "machine": """camera, clock, computer, drill, engine, generator, heater, printer, projector,
        pump, radio, scanner, telescope, toaster""",
    "machine_adjective": "ancient, bulky, costly, faulty, heavy, modern, noisy, rusty",
    "on_machine": """adjust/adjusted, assemble/assembled, build/built, fix/fixed, install/installed,
        operate/operated, repair/repaired, test/tested, replace/replaced, break/broke/broken""",
    "garment": """apron, blouse, cloak, coat, dress, gown, jacket, robe, scarf, shirt, skirt,
        sweater, uniform, vest""",
    "garment_adjective": "elegant, faded, green, purple, shabby, striped, thick, yellow",
    "on_garment": """fold/folded, iron/ironed, mend/mended, pack/packed, stitch/stitched,
        wash/washed, wear/wore/worn, alter/altered, design/designed, borrow/borrowed""",
    "artwork": """collage, engraving, mosaic, painting, photograph, portrait, poster, sculpture,
        sketch, statue, tapestry, vase""",
    "artwork_adjective": "colorful, delicate, gloomy, priceless, rare, strange, tiny, ugly",
    "on_artwork": """auction/auctioned, create/created, display/displayed, donate/donated,
        examine/examined, exhibit/exhibited, restore/restored, steal/stole/stolen,
        unveil/unveiled, purchase/purchased""",
    "affect": """alarm/alarmed, amaze/amazed, amuse/amused, annoy/annoyed, bother/bothered,
        confuse/confused, delight/delighted, disappoint/disappointed, embarrass/embarrassed,
        fascinate/fascinated, impress/impressed, irritate/irritated, please/pleased,
        puzzle/puzzled, startle/startled, surprise/surprised, upset/upset, worry/worried""",
    "manner": """calmly, eagerly, finally, gladly, hastily, immediately, promptly, quickly,
        reluctantly, secretly, suddenly, unexpectedly""",
    "time": "yesterday, today, on Monday, on Friday, at noon, at dawn, in March, in April",
}


def prime_and_test_lists(
    templates: Mapping[str, str],
    frames: Sequence[Frame],
    lexicon: Lexicon,
    *,
    primes: int,
    tests: int,
) -> pd.DataFrame:
    """Five lists, each splitting the lexicon afresh so that its primes and tests share no entry."""
    parts = []
    for number in range(1, 6):
        halves = disjoint_halves(lexicon, seed=number)
        for phase, half, n in zip(("prime", "test"), halves, (primes, tests), strict=True):
            sets = matched_sets(templates, frames, half, n, seed=f"{number} {phase}")
            parts.append(sets.assign(list=number, phase=phase))
    return pd.concat(parts, ignore_index=True)[["list", "phase", "item", "structure", "sentence"]]
