// The note's field. The browser empties it as it sends, so that no key of the next note is lost,
// and keeps a draft through the reload that follows a lost connection.
export default {
  template: `
    <form @submit.prevent="send">
      <select v-model="subject" aria-label="The note is about">
        <option value="">Room</option>
        <option v-for="seat in seats" :value="seat" v-text="seat"></option>
      </select>
      <input ref="field" v-model="text" placeholder="Note" :maxlength="most">
      <button>Add</button>
    </form>`,
  props: { seats: Array, about: String, most: Number },
  emits: ["note"],
  data() {
    return JSON.parse(sessionStorage.getItem("draft")) ?? { text: "", subject: this.about };
  },
  watch: {
    about() {
      if (!this.text) this.subject = this.about;
    },
    $data: {
      deep: true,
      handler() {
        if (this.text) sessionStorage.setItem("draft", JSON.stringify(this.$data));
        else sessionStorage.removeItem("draft");
      },
    },
  },
  methods: {
    send() {
      if (!this.text.trim() || !window.socket.connected) return;
      this.$emit("note", { text: this.text.trim(), seat: this.subject });
      this.text = "";
    },
    // Once the recording is closed, a note comes back, to be copied elsewhere.
    refuse(text) {
      this.text = text;
      this.$refs.field.setCustomValidity("Not recorded: the session is over. Copy this elsewhere.");
      this.$refs.field.reportValidity();
    },
  },
};
