// Brings an element's children in line with new markup, touching only what differs.
function patch(old, fresh) {
  const wanted = [...fresh.childNodes];
  wanted.forEach((node, index) => {
    const had = old.childNodes[index];
    if (!had) return old.append(node);
    // A button never changes its meaning under a finger that is already down.
    if (had.nodeName !== node.nodeName || had.dataset?.act !== node.dataset?.act) {
      const focused = had === document.activeElement && had.matches(".main");
      had.replaceWith(node);
      return focused && node.focus?.();
    }
    if (node.nodeType !== Node.ELEMENT_NODE) {
      if (had.nodeValue !== node.nodeValue) had.nodeValue = node.nodeValue;
      return;
    }
    for (const { name } of [...had.attributes]) {
      if (!node.hasAttribute(name) && name !== "open") had.removeAttribute(name);
    }
    for (const { name, value } of node.attributes) {
      if (had.getAttribute(name) !== value) had.setAttribute(name, value);
    }
    patch(had, node);
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}

export default {
  template: `<div @click="click" @keydown.enter.space="press"></div>`,
  props: { markup: String },
  emits: ["act"],
  watch: { markup: "draw" },
  mounted() {
    this.draw();
  },
  methods: {
    draw() {
      const fresh = document.createElement("template");
      fresh.innerHTML = this.markup.trim();
      patch(this.$el, fresh.content);
    },
    // What is drawn as a button, such as an electrode, gets no click from the keyboard by itself.
    press(event) {
      if (event.target.matches("[role=button]")) {
        event.preventDefault();
        if (!event.repeat) this.click(event);
      }
    },
    click(event) {
      const target = event.target.closest("[data-act]");
      // A double click would mark a channel and unmark it, or dismiss the next alarm unread.
      if (target && !target.disabled && event.detail < 2) this.$emit("act", target.dataset.act);
    },
  },
};
