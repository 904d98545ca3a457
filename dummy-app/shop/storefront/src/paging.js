export const PAGE_SIZE = 6;

// Pages count from 1. A page out of range becomes the nearest one, so old links keep working.
export function paginate(items, requested, size = PAGE_SIZE) {
  const pageCount = Math.max(1, Math.floor(items.length / size));
  const page = Math.min(Math.max(1, Number.parseInt(requested, 10) || 1), pageCount);
  const start = (page - 1) * size;
  return { items: items.slice(start, start + size), page, pageCount, total: items.length };
}
