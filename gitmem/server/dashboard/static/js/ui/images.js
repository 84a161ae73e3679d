import { h } from "../dom.js";
import { button } from "./buttons.js";

export const isImage = (path) => /\.(avif|bmp|gif|jpe?g|png|svg|webp)$/i.test(path);

/** Shows a file of the base. It is loaded by script, as an `img` cannot send the token. */
export function localImage(image, path, file) {
  // Opened in a tab of its own, a blob's SVG would have the dashboard's origin. Inline data has none.
  const type = /\.svg$/i.test(path) ? "image/svg+xml" : "image/png";
  const reader = new FileReader();
  reader.onload = () => (image.src = reader.result);
  reader.readAsDataURL(new Blob([file], { type }));
  return image;
}

/** A button in place of an image elsewhere: loading one tells its host who reads the page. */
export function remoteImage(address, description) {
  const url = new URL(address, location);
  const load = () => {
    const frame = h("iframe", { src: "static/frame.html", title: description || url.host });
    frame.setAttribute("sandbox", "allow-same-origin");
    frame.addEventListener("load", () => showIn(frame, url, description), { once: true });
    offer.replaceWith(frame);
  };
  const options = { icon: "image", look: "little", title: description || url.href };
  const offer = button(`Load image from ${url.host}`, load, options);
  // The image may stand in a link, which this press must not follow.
  offer.addEventListener("click", (event) => event.preventDefault());
  return offer;
}

function showIn(frame, url, description) {
  const image = frame.contentDocument.createElement("img");
  frame.contentDocument.body.append(image);
  Object.assign(image, { alt: description, src: url.href });
  image.decode().then(
    () => {
      const { naturalWidth: width, naturalHeight: height } = image;
      Object.assign(frame.style, { width: `${width}px`, aspectRatio: `${width} / ${height}` });
    },
    () => frame.replaceWith(h("span.muted", `The image from ${url.host} did not load.`)),
  );
}
