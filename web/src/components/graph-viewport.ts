// A viewport for an SVG graph. It uses d3-zoom to pan and zoom by mouse, touch or keyboard.
import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from "d3-zoom";

const MARGIN_PX = 16;
const TOOLBAR_SIZE_PX = 48;
const MIN_SCALE = 0.02;
const MAX_SCALE = 6;
export const ZOOM_FACTOR = 1.25;
const MAX_FIT_SCALE = 1.15;
/** A graph that fits only at a smaller scale is initially shown from its top, so that it is readable. */
const MIN_INITIAL_SCALE = 0.8;
const PAN_OFFSETS: Record<string, [number, number]> = {
  ArrowLeft: [60, 0],
  ArrowRight: [-60, 0],
  ArrowUp: [0, 60],
  ArrowDown: [0, -60],
};

/** Parses Graphviz's `svg`, in which all text is escaped. Returns the element, and its nodes by name. */
export function parseGraphSvg(svg: string) {
  const svgElement = new DOMParser()
    .parseFromString(svg, "image/svg+xml")
    .querySelector("svg") as SVGSVGElement;
  const groups = [...svgElement.querySelectorAll<SVGGElement>(".node")];
  const nodes = new Map(groups.map((node) => [node.querySelector("title")?.textContent ?? "", node]));
  // Titles would appear as tooltips, and ids would collide with those of another graph.
  for (const title of svgElement.querySelectorAll("title")) title.remove();
  for (const child of svgElement.querySelectorAll("[id]")) child.removeAttribute("id");
  return { svgElement, nodes };
}

export class GraphViewport {
  readonly element = Object.assign(document.createElement("div"), {
    className: "graph-viewport",
    tabIndex: 0,
  });
  private readonly content = this.element.appendChild(document.createElement("div"));
  private readonly selection = select(this.element);
  private readonly zoom = zoom<HTMLDivElement, unknown>().scaleExtent([MIN_SCALE, MAX_SCALE]);
  private nodes = new Map<string, SVGGElement>();
  private size = { width: 1, height: 1 };
  private hasUserTransform = false;

  /** With `isEmbedded`, the wheel and a one-finger drag scroll the host page. */
  constructor(label: string, isEmbedded = false) {
    Object.assign(this.element, { role: "img", ariaLabel: label });
    this.zoom.on("zoom", ({ transform: { x, y, k }, sourceEvent }: D3ZoomEvent<HTMLDivElement, unknown>) => {
      this.hasUserTransform ||= Boolean(sourceEvent);
      this.content.style.transform = `translate(${x}px, ${y}px) scale(${k})`;
    });
    if (isEmbedded) {
      // Accept two fingers, the wheel with Ctrl, and a drag without Ctrl.
      this.zoom.filter((event) =>
        event.touches ? event.touches.length > 1 : event.ctrlKey === (event.type === "wheel"),
      );
    }
    this.selection.call(this.zoom);
    this.element.addEventListener("keydown", (event) => this.handleKeyDown(event));
    new ResizeObserver(() => this.hasUserTransform || this.resetTransform(false)).observe(this.element);
  }

  /** Displays `svg`. With `keepsTransform`, the user's zoom and position are retained. */
  showGraph(svg: string, keepsTransform: boolean): void {
    const { svgElement, nodes } = parseGraphSvg(svg);
    this.nodes = nodes;
    const { width, height } = svgElement.viewBox.baseVal;
    this.size = { width, height };
    svgElement.setAttribute("width", String(width));
    svgElement.setAttribute("height", String(height));
    // The style sheet adapts these colours to the theme.
    for (const property of ["fill", "stroke"]) {
      for (const child of svgElement.querySelectorAll<SVGElement>(`[${property}^="#"]`)) {
        child.style.setProperty(`--${property}`, child.getAttribute(property));
      }
    }
    this.content.replaceChildren(svgElement);
    this.hasUserTransform &&= keepsTransform;
    if (!this.hasUserTransform) this.resetTransform(false);
  }

  /** Highlights the node `name`, and scrolls it into view. */
  highlightNode(name: string | null | undefined): void {
    this.content.querySelector(".current")?.classList.remove("current");
    const node = this.nodes.get(name ?? "");
    node?.classList.add("current");
    this.scrollToNode(node);
  }

  private scrollToNode(node: Element | undefined): void {
    if (!node) return;
    const nodeBounds = node.getBoundingClientRect();
    const viewportBounds = this.element.getBoundingClientRect();
    // Pan by the minimum distance. If the node exceeds the viewport, show its top left corner.
    const computeOffset = (start: "left" | "top", end: "right" | "bottom") =>
      Math.max(
        Math.min(0, viewportBounds[end] - TOOLBAR_SIZE_PX - nodeBounds[end]),
        viewportBounds[start] + MARGIN_PX - nodeBounds[start],
      );
    this.panBy(computeOffset("left", "right"), computeOffset("top", "bottom"));
  }

  /**
   * Colours each node by `heatByNode`, in which a negative value means unreached. Undefined clears the map.
   */
  showHeatMap(heatByNode: Record<string, number> | undefined): void {
    for (const [name, node] of this.nodes) {
      const heat = heatByNode?.[name];
      node.classList.toggle("has-heat", heat !== undefined);
      node.classList.toggle("unreached", heat !== undefined && heat < 0);
      node.style.setProperty("--heat", String(Math.max(0, heat ?? 0)));
    }
  }

  scaleBy(factor: number): void {
    this.hasUserTransform = true;
    this.zoom.scaleBy(this.selection, factor);
  }

  fitGraph(): void {
    this.hasUserTransform = true;
    this.resetTransform(true);
  }

  /** Centres the graph, at a readable scale unless `fitsWholeGraph` is set. */
  private resetTransform(fitsWholeGraph: boolean): void {
    const { clientWidth, clientHeight } = this.element;
    if (!clientWidth || !clientHeight) return;
    const { width, height } = this.size;
    const widthScale = Math.min(MAX_FIT_SCALE, (clientWidth - 2 * MARGIN_PX) / width);
    const fitScale = Math.min(widthScale, (clientHeight - 2 * MARGIN_PX) / height);
    // Fit the width too, unless that would make the text less than half as large.
    const readableScale =
      widthScale < MIN_INITIAL_SCALE / 2 ? MIN_INITIAL_SCALE : Math.min(MIN_INITIAL_SCALE, widthScale);
    const scale = Math.max(fitScale, fitsWholeGraph ? MIN_SCALE : readableScale);
    const x = (clientWidth - width * scale) / 2;
    const y = Math.max(MARGIN_PX, (clientHeight - height * scale) / 2);
    this.zoom.transform(this.selection, zoomIdentity.translate(x, y).scale(scale));
    if (scale > fitScale)
      this.scrollToNode(this.content.querySelector(".current") ?? this.nodes.get("start"));
  }

  private panBy(x: number, y: number): void {
    const { k } = zoomTransform(this.element);
    if (x || y) this.zoom.translateBy(this.selection, x / k, y / k);
  }

  private handleKeyDown(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const offset = PAN_OFFSETS[event.key];
    if (offset) this.panBy(...offset);
    else if (event.key === "+" || event.key === "=") this.scaleBy(ZOOM_FACTOR);
    else if (event.key === "-") this.scaleBy(1 / ZOOM_FACTOR);
    else if (event.key === "0") this.fitGraph();
    else return;
    this.hasUserTransform = true;
    event.preventDefault();
  }
}
