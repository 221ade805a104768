// <anyy-scroller> follows its content's end until the reader scrolls up, and then keeps their place.
// It sends a `neartop` event when older content should be added.

const NEAR_TOP_PX = 600;
const NEAR_END_PX = 40;
const PAGE_SHARE = 0.85;

class Scroller extends HTMLElement {
  #resizes = new ResizeObserver(() => this.#resized());
  #anchor = null;
  #anchorTop = 0;
  #lastTop = 0;
  #unfolded = null;

  constructor() {
    super();
    this.addEventListener("scroll", () => this.#scrolled());
    this.addEventListener("click", ({ target }) => (this.#unfolded = target.closest("summary")));
  }

  connectedCallback() {
    this.#follow(true);
    this.#resizes.observe(this);
    this.#resizes.observe(this.firstElementChild);
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
  }

  set sought(entryId) {
    if (!entryId) return;
    queueMicrotask(() => {
      this.#follow(false);
      this.querySelector(".sought")?.scrollIntoView({ block: "center" });
      this.#remember();
    });
  }

  toEnd() {
    this.#unfolded = null;
    this.#follow(true);
    this.#resized();
  }

  turnPage(step) {
    this.scrollBy(0, step * PAGE_SHARE * this.clientHeight);
  }

  get #fromEnd() {
    return this.scrollHeight - this.scrollTop - this.clientHeight;
  }

  #follow(isFollowing) {
    this.toggleAttribute("following", isFollowing);
  }

  #scrolled() {
    if (this.scrollTop < this.#lastTop) this.#follow(this.#fromEnd < 2);
    else if (this.#fromEnd < NEAR_END_PX) this.#follow(true);
    this.#lastTop = this.scrollTop;
    this.#askForMore();
  }

  #resized() {
    if (this.hasAttribute("following")) this.scrollTop = this.scrollHeight;
    else if (this.#anchor?.isConnected) this.scrollTop += this.#anchor.offsetTop - this.#anchorTop;
    this.#keepUnfoldedInView();
    if (this.#fromEnd < 2) this.#follow(true);
    this.#remember();
    this.#askForMore();
  }

  #keepUnfoldedInView() {
    if (
      this.#unfolded?.isConnected &&
      this.#unfolded.getBoundingClientRect().top < this.getBoundingClientRect().top
    ) {
      this.#unfolded.scrollIntoView();
      this.#follow(false);
    }
    this.#unfolded = null;
  }

  // A result whose call is not loaded is no anchor, because it will join that call's row.
  #remember() {
    this.#anchor = this.querySelector("[role=log] > .row:not(.callless)");
    this.#anchorTop = this.#anchor?.offsetTop;
    this.#lastTop = this.scrollTop;
  }

  #askForMore() {
    if (this.scrollTop < NEAR_TOP_PX) this.dispatchEvent(new Event("neartop"));
  }
}

customElements.define("anyy-scroller", Scroller);
