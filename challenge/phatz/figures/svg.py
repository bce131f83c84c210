"""A drawing as SVG. It has no style sheet, so that any program reads it and a page's security policy allows it."""

from html import escape

from phatz.figures.font import FAMILY
from phatz.figures.shapes import DASHES, INK, Boxes, Dots, Drawing, Layer, Polygons, Shape, Strokes, Text, filled


def as_svg(drawing: Drawing, with_hidden: bool = False) -> str:
    width = f"{drawing.width:g}"
    height = f"{drawing.height:g}"
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" viewBox="0 0 {width} {height}" '
        f'font-family="{FAMILY}" role="img">',
        f"<title>{escape(drawing.title)}</title>",
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        *(_layer(layer) for layer in drawing.layers if with_hidden or not layer.hidden),
        "</svg>",
    ]
    return "\n".join(lines) + "\n"


def _layer(layer: Layer) -> str:
    attributes = [f'color="{layer.colour}"', f'stroke-dasharray="{DASHES[layer.line] or "none"}"']
    attributes += [f'data-{name}="{value}"' for name, value in layer.data.items()]
    if layer.hidden:
        attributes.append('display="none"')
    return f"<g {' '.join(attributes)}>{''.join(map(_shape, layer.shapes))}</g>"


def _shape(shape: Shape) -> str:
    match shape:
        case Strokes():
            path = filled("M" + " %.1f %.1f" * shape.points.shape[1], shape.points)
            solid = "" if shape.dashed else ' stroke-dasharray="none"'
            pen = f'stroke-width="{shape.width}" stroke-linejoin="round" opacity="{shape.opacity}"{solid}'
            return f'<path d="{path}" fill="none" stroke="currentColor" {pen}/>'
        case Polygons():
            path = filled("M" + " %.1f %.1f" * shape.points.shape[1] + "z", shape.points)
            return f'<path d="{path}" fill="currentColor" opacity="{shape.opacity}"/>'
        case Boxes():
            path = filled("M%.1f %.1fh%.1fv%.1fh-%.1fz", shape.boxes[:, [0, 1, 2, 3, 2]])
            return f'<path d="{path}" fill="currentColor" shape-rendering="crispEdges"/>'
        case Dots():
            pen = f'stroke-width="{shape.diameter}" stroke-linecap="round" stroke-dasharray="none"'
            return f'<path d="{filled("M%.1f %.1fh.01", shape.points)}" stroke="currentColor" {pen}/>'
        case Text():
            turn = " rotate(-90)" if shape.upright else ""
            place = f'transform="translate({shape.x:.1f} {shape.y:.1f}){turn}" text-anchor="{shape.anchor}"'
            colour = "currentColor" if shape.coloured else INK
            return f'<text {place} font-size="{shape.size}" fill="{colour}">{escape(shape.text)}</text>'
