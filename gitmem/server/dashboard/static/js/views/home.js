// The first screen: what agents believe, what they were told, and what needs a person.

import { h } from "../dom.js";
import { learned } from "../home/learned.js";
import { review } from "../home/review.js";
import { latestConversations } from "../home/told.js";
import { href } from "../router.js";
import { heading } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { region } from "../ui/states.js";

// A large base is slow to review, and the rest does not wait longer than this for it.
const REVIEW_MILLISECONDS = 1500;

export default async function home() {
  const [beliefs, waiting, told] = [learned, review, latestConversations].map(region);
  const patience = new Promise((resolve) => setTimeout(resolve, REVIEW_MILLISECONDS));
  await Promise.all([beliefs.ready, told.ready, Promise.race([waiting.ready, patience])]);
  const preview = button("Preview a context", href("context"), { icon: "prompt" });
  const jump = (name, part) => button(name, () => part.scrollIntoView(), { look: "narrow-only" });
  const actions = [jump("Told", told), jump("Review", waiting), preview];
  return h(
    ".stack.home",
    heading("Home", "What your agents believe, and what they were told.", actions),
    h(".panels", beliefs, h(".stack", told, waiting)),
  );
}
