/* A document's blocks, as HTML. */
#include "report/html/page.h"

enum { MOST_OPEN_ITEMS = 8 };

static void add_element(struct buffer *out, const char *tag, const char *class_name, const struct block *block)
{
    buffer_printf(out, "<%s class=\"%s %s\">", tag, class_name, html_tone_class(block->tone));
    html_add_prose(out, block->text);
    buffer_printf(out, "</%s>\n", tag);
}

static void add_detail(struct buffer *out, const struct block *block)
{
    if (block->kind == BLOCK_DETAIL)
        add_element(out, "p", "detail", block);
    else
        html_add_listing(out, block->kind == BLOCK_LOG ? "log" : "path", block->text);
}

/* Adds the items that start at block, the tail of a long list folded. Gives the first block after them. */
static const struct block *add_list(struct buffer *out, const struct block *block, const struct block *end)
{
    enum block_kind kind = block->kind;
    const char *start = kind == BLOCK_STATEMENT ? "<ul class=\"statements\">\n" : "<ul>\n";
    size_t count = 0;
    for (const struct block *next = block; next < end && (next->kind == kind || block_is_detail(next->kind)); next++)
        count += next->kind == kind;
    bool is_folded = kind == BLOCK_ITEM && count > MOST_OPEN_ITEMS + 2;
    buffer_add(out, start);
    for (size_t i = 0; i < count; i++) {
        if (is_folded && i == MOST_OPEN_ITEMS)
            buffer_printf(out, "</ul><details class=\"more\"><summary>%zu more</summary>%s", count - i, start);
        buffer_printf(out, "<li class=\"%s\">", html_tone_class(block->tone));
        html_add_prose(out, block->text);
        for (block++; block < end && block_is_detail(block->kind); block++)
            add_detail(out, block);
        buffer_add(out, "</li>\n");
    }
    buffer_add(out, is_folded ? "</ul></details>\n" : "</ul>\n");
    return block;
}

static void add_block(struct page *page, const struct block *block)
{
    switch (block->kind) {
    case BLOCK_TITLE:
        add_element(page_body(page), "h1", "title", block);
        page->title = block->text;
        page->title_end = page->body.len;
        break;
    case BLOCK_HEADING:
        page_add_heading(page, block->text);
        break;
    case BLOCK_FOLD:
        page_add_fold(page, block->text);
        break;
    case BLOCK_PARAGRAPH:
        add_element(page_body(page), "p", "paragraph", block);
        break;
    case BLOCK_COMMAND:
        html_add_listing(page_body(page), "command", block->text);
        break;
    case BLOCK_TABLE:
        html_add_table(page_body(page), block->table);
        break;
    default:
        add_detail(page_body(page), block);
    }
}

void page_add_blocks(struct page *page, const struct block *blocks, size_t count)
{
    for (const struct block *block = blocks; count && block < blocks + count;) {
        if (block_is_item(block->kind))
            block = add_list(page_body(page), block, blocks + count);
        else
            add_block(page, block++);
    }
}
